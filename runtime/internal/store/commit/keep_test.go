package commit

import (
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/faultfs"
)

func named(names string) tree {
	files := tree{}
	for name := range strings.FieldsSeq(names) {
		files[name] = ""
	}
	return files
}

func joined(trees ...tree) tree {
	all := tree{}
	for _, files := range trees {
		maps.Copy(all, files)
	}
	return all
}

// overwrite returns the warnings.
func overwrite(t *testing.T, output string, mode Mode) string {
	t.Helper()
	var log strings.Builder
	d := prepare(t, output, mode)
	jobOutput.write(t, d.Dir())
	must(t, d.Publish(warn.To(t.Context(), &log)))
	return log.String()
}

func TestOverwriteDeletesOnlyWhatJobsWrote(t *testing.T) {
	for names, foreign := range map[string]string{
		"part-m-00000 part-r-123456.gz d=1/part-r-00000-1.avro":                                                       "",
		"_SUCCESS ._SUCCESS.crc part-00000 .part-00000.crc Errors-m-00001.seq":                                        "",
		"_SUCCESS _bad_records/step1-m-00000.jsonl _p/step1-m-00000.cpu.pprof _p/step1-m-00000.heap.pprof":            "",
		"_SUCCESS part-r-00000/data part-r-00000/index part-r-00000/.data.crc":                                        "",
		"_SUCCESS part-00000-0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f-c000.snappy.parquet":                                "",
		"_SUCCESS d=1/part-r-00000.csv.gz _outputs/odd/d=1/odd-m-00000.json _bad_records/damaged-step1-m-00000.jsonl": "",
		"_temporary/1/task_1/anything": "",

		"in.txt":                                    "in.txt",
		"_SUCCESS sales-m-202412.pdf":               "sales-m-202412.pdf",
		".git/HEAD":                                 ".git/HEAD",
		"part-00000.csv":                            "part-00000.csv",
		"sales-m-20240.csv":                         "sales-m-20240.csv",
		"_SUCCESS part-r-00000 d=1/notes.md":        "d=1/notes.md",
		"_SUCCESS part-r-00000 _notes":              "_notes",
		"_SUCCESS part-r-00000 .notes.crc":          ".notes.crc",
		"_SUCCESS part-r-00000 part-r-00000.sorted": "part-r-00000.sorted",
		"_SUCCESS part-r-00000 plans/":              "plans",
		"monday/_SUCCESS monday/part-r-00000":       "monday/_SUCCESS",
	} {
		for _, prefix := range []string{"", remotePrefix} {
			dir, before := prefix+t.TempDir(), named(names)
			before.write(t, dir+"/out")
			_, err := tryPrepare(t, remote{}, dir+"/out", Create)
			if err == nil || strings.Contains(err.Error(), "--overwrite") != (foreign == "") {
				t.Errorf("%s: without the flag: %v", names, err)
			}
			log := overwrite(t, dir+"/out", Overwrite)
			if foreign == "" && log == "" {
				wantTree(t, dir, jobOutput.under("out"))
			} else if strings.Contains(log, `"`+foreign+`"`) && strings.HasSuffix(log, dir+"/out.kept-1\n") {
				wantTree(t, dir, joined(jobOutput.under("out"), before.under("out.kept-1")))
			} else {
				t.Errorf("%s: warned %q", names, log)
			}
		}
	}
}

func TestEachKeptFolderHasANewName(t *testing.T) {
	dir := t.TempDir()
	named("out/first out.kept-1").write(t, dir)
	overwrite(t, dir+"/out", Overwrite)
	named("second").write(t, dir+"/out")
	overwrite(t, dir+"/out", Overwrite)
	overwrite(t, dir+"/out", Overwrite)
	wantTree(t, dir, joined(named("out.kept-1 out.kept-2/first out.kept-3/second"), jobOutput.under("out.kept-3"), jobOutput.under("out")))
}

func TestLinksAndPipesAreKept(t *testing.T) {
	for mode := range newOutput {
		for kind, create := range map[os.FileMode]func(path string) error{
			os.ModeSymlink:   func(path string) error { return os.Symlink("nowhere", path) },
			os.ModeNamedPipe: func(path string) error { return syscall.Mkfifo(path, 0o600) },
		} {
			dir := t.TempDir()
			oldOutput.write(t, dir+"/out")
			must(t, create(dir+"/out/part-r-00007"))
			overwrite(t, dir+"/out", mode)
			wantTree(t, dir+"/out", newOutput[mode])
			if info, err := os.Lstat(dir + "/out.kept-1/part-r-00007"); err != nil || info.Mode().Type() != kind {
				t.Errorf("mode %d: the %v became %v, %v", mode, kind, info, err)
			}
		}
	}
}

func TestNoFaultLosesAForeignFile(t *testing.T) {
	override(t, &sweepPatience, 0)
	before := joined(oldOutput, tree{"d1/notes": "mine", "part-r-00001.bak": "mine"})
	for mode, want := range newOutput {
		kept := maps.Clone(before)
		if mode == ReplaceFolders {
			delete(kept, "d2/part-r-00000")
		}
		for _, fault := range faults {
			for n, tripped := 1, true; tripped; n++ {
				dir, faulty := t.TempDir(), faultfs.New(store.Local{}, fault, n)
				before.write(t, dir+"/out")
				err := replace(t, faulty, dir+"/out", mode)
				tripped = faulty.Tripped() != ""
				t.Log(mode, fault, faulty.Tripped(), err)
				recoverOutput(t, dir+"/out")
				if err != nil {
					wantTree(t, dir, before.under("out"))
				} else {
					wantTree(t, dir, joined(want.under("out"), kept.under("out.kept-1")))
				}
			}
		}
	}
}

func TestRecoveryLosesNoForeignFile(t *testing.T) {
	dir := t.TempDir()
	named("d1/before").write(t, dir+"/out")
	crashInLastRename(t, dir+"/out", ReplaceFolders)
	named("d3/after").write(t, dir+"/out")
	_, err := tryPrepare(t, store.Local{}, dir+"/out", Overwrite)
	wantError(t, err, "no job wrote "+dir+"/out/d3/after")

	must(t, os.RemoveAll(dir+"/out"))
	must(t, prepare(t, dir+"/out", Create).Discard(t.Context()))
	_, err = os.Stat(dir + "/out.kept-1/d1/before")
	must(t, err)
}
