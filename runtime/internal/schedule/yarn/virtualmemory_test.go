package yarn

import (
	"regexp"
	"testing"

	"github.com/howdah/howdah/internal/config/setting"
)

func TestAdviceOnVirtualMemoryIsEnough(t *testing.T) {
	const maps, reduces, master = "mapreduce.map.memory.mb", "mapreduce.reduce.memory.mb", "yarn.app.mapreduce.am.resource.mb"
	const options, ratio = "yarn.app.mapreduce.am.command-opts=", "yarn.nodemanager.vmem-pmem-ratio="
	for _, test := range []struct {
		given []string
		want  string
	}{
		{nil, ""},
		{[]string{maps + "=1463"}, ""},
		{[]string{maps + "=1462"}, "raise " + maps + " to 2048"},
		{[]string{maps + "=512", reduces + "=512", master + "=512"}, maps + " to 2048, and " + reduces + " to 2048, and " + master + " to 2048"},
		{[]string{master + "=512", setting.ChecksVirtualMB.Key + "=false"}, ""},
		{[]string{master + "=512", setting.EnforcesMB.Key + "=true"}, ""},
		{[]string{options + "-Xmx1024m"}, ""},
		{[]string{options + "-Xmx1024m", master + "=1536"}, "raise " + master + " to 2048"},
		{[]string{options + "-Xmx1m -Xmx3g"}, "raise " + master + " to 3072"},
		{[]string{"mapreduce.reduce.resource.memory=1Gi"}, "raise mapreduce.reduce.resource.memory to 2048"},
		{[]string{ratio + "1"}, maps + " to 3072, and " + reduces + " to 3072, and " + master + " to 4096"},
		{[]string{ratio + "0.3"}, "vmem-pmem-ratio raised"},
	} {
		settings := settingsOf(append([]string{setting.EnforcesMB.Key + "=false"}, test.given...)...)
		err := checkVirtualMemory(settings, 8192)
		if test.want != "" {
			wantError(t, err, test.want)
			advice := regexp.MustCompile(`(\S+) to (\d+)`).FindAllStringSubmatch(err.Error(), -1)
			if len(advice) == 0 {
				continue
			}
			for _, match := range advice {
				settings[match[1]] = match[2]
			}
			err = checkVirtualMemory(settings, 8192)
		}
		if err != nil {
			t.Errorf("%v: %v", settings, err)
		}
	}
}
