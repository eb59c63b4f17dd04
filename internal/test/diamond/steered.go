package diamond

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/howdah/howdah/sdk"
)

// Steered returns the job for a test to steer by files in the local folder -p dir. Step N writes its
// attempt's ID to began-N, waits while hold-N exists, and then fails if fail-N does.
func Steered() *sdk.Job[string, string] {
	dir := sdk.RequiredParam[string]("dir", "the test's folder")
	return Job(func(c *sdk.Context, step int, _ bool) error {
		file := func(kind string) string { return filepath.Join(dir.Get(c), fmt.Sprint(kind, "-", step)) }
		exists := func(kind string) bool {
			_, err := os.Stat(file(kind))
			return err == nil
		}
		if !exists("began") {
			if err := os.WriteFile(file("began"), []byte(c.Attempt()), 0o666); err != nil {
				return err
			}
		}
		for exists("hold") {
			time.Sleep(10 * time.Millisecond)
		}
		if exists("fail") {
			return fmt.Errorf("step %d was told to fail", step)
		}
		return nil
	}).Uses(dir, sdk.NewParam("unused", 0, "changes nothing"))
}
