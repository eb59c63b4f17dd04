package streaming

import (
	"errors"
	"io"
	"os"
	"testing"

	"github.com/howdah/howdah/internal/wire/channel"
)

func TestOutputAfterTheExitIsKeptOrElseAnError(t *testing.T) {
	const patience = 3 // In polls.
	for name, c := range map[string]struct {
		// child has a letter for each poll: it works, is idle, or is idle and prints.
		child, want string
		err         error
	}{
		"works for long":       {child: "wwwwwwwwwwwwwwwwwwwwp", want: "p"},
		"pauses":               {child: "iipiipiip", want: "ppp"},
		"idle for too long":    {child: "piiip", want: "p"},
		"never stops printing": {child: "ipipipipipipipipip", want: "ppppppp", err: errLateFlood},
	} {
		t.Run(name, func(t *testing.T) {
			ours, theirs, err := newPipe(errorPipeSize, false)
			if err != nil {
				t.Fatal(err)
			}
			defer channel.CloseAll([]*os.File{ours.file, theirs})
			steps := c.child
			o := outlet{pipe: ours, childrenWork: func() bool {
				if steps == "" {
					return false
				}
				step := steps[:1]
				if steps = steps[1:]; step == "p" {
					_, _ = theirs.WriteString(step)
				}
				return step == "w"
			}}
			o.noteExit(patience * 10 * pause)
			if got, err := io.ReadAll(&o); string(got) != c.want || !errors.Is(err, c.err) {
				t.Errorf("got %q, %v; want %q, %v", got, err, c.want, c.err)
			}
		})
	}
}
