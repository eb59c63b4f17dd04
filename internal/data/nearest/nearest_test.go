package nearest

import "testing"

func TestName(t *testing.T) {
	known := []string{"Setup", "Cleanup", "howdah.output.lazy"}
	for word, want := range map[string]string{"CleanUp": "Cleanup", "Steup": "Setup", "howdah.ouput.lasy": "howdah.output.lazy", "Close": "", "": ""} {
		if got, isClose := Name(word, known); isClose != (want != "") || isClose && got != want {
			t.Errorf("%q: got %q, %v; want %q", word, got, isClose, want)
		}
	}
}
