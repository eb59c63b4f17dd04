package streaming

import (
	"io"
	"os"
	"testing"

	"github.com/howdah/howdah/internal/wire/channel"
)

func TestOutputAfterTheExitIsAwaitedUntilChildrenAreIdleTooLong(t *testing.T) {
	const patience = 3 // In polls.
	for name, c := range map[string]struct {
		// child has a letter for each poll: it works, is idle, is idle and prints, or ends.
		child, want string
		abandoned   bool
	}{
		"works for long":    {child: "wwwwwwwwwwwwwwwwwwwwpe", want: "p"},
		"pauses":            {child: "ipe", want: "p"},
		"idle for too long": {child: "piipe", want: "p", abandoned: true},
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
				} else if step == "e" {
					_ = theirs.Close()
				}
				return step == "w"
			}}
			o.noteExit(patience * 10 * pause)
			if got, err := io.ReadAll(&o); string(got) != c.want || err != nil || o.abandoned != c.abandoned {
				t.Errorf("got %q, %v, abandoned %t", got, err, o.abandoned)
			}
		})
	}
}
