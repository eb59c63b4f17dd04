package column_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/data/column"
)

func TestMatchAll(t *testing.T) {
	loose, tagged := column.Field{Name: "OrderID", Loose: true}, column.Field{Name: "id", Aliases: []string{"key"}}
	for _, c := range []struct {
		names      string
		byPosition bool
		want       string
	}{
		{"id,x,order_id", false, "[1 -1 0]"},
		{"Order ID,key", false, "[0 1]"},
		{"order-id,order_id,key,id", false, "[-1 0 -1 1]"},
		{"ORDERID,order_id,id", false, `could be "ORDERID" or "order_id"`},
		{"OrderID,id,id", false, `two columns have the name "id"`},
		{"OrderID,ID", false, `no column for field "id" (it has "OrderID", "ID")`},
		{"_col0,_col1", false, "set howdah.columns.by.position=true"},
		{"_col0,_col1,_col2", true, "[0 1 -1]"},
		{"_col0", true, "by position it is column 2"},
	} {
		matches, err := column.MatchAll(strings.Split(c.names, ","), []column.Field{loose, tagged}, c.byPosition)
		if got := fmt.Sprint(matches, err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.names, got, c.want)
		}
	}
}
