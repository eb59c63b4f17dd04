package yarn_test

import (
	"strings"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn"
)

func TestDoctorFindsEachFaultAndNoOther(t *testing.T) {
	refusal := ipctest.Reply{Class: "java.io.IOException", Message: "out of order"}
	for want, spoil := range map[string]func(*site){
		"": func(*site) {},
		"configuration warning: mapreduce.framework.name":                    func(s *site) { s.settings["mapreduce.framework.name"] = "local" },
		"HDFS fault: the NameNode answers, but":                              func(s *site) { s.hdfs.DataNodes[0].Stop() },
		"ResourceManager fault: it has no running":                           func(s *site) { s.RM.Answer(string(yarnrpc.GetClusterNodes), 1, ipctest.Reply{}) },
		`queue fault: there is no queue "none"`:                              func(s *site) { s.settings["mapreduce.job.queuename"] = "none" },
		"configuration fault: setting mapreduce.application.classpath holds": func(s *site) { s.settings["mapreduce.application.classpath"] = "/hdp/${hdp.version}/*" },
		"configuration warning: unless the nodes":                            func(s *site) { s.settings["mapreduce.admin.user.env"] = "A=${hdp.version}" },
		"configuration warning: setting mapreduce.shuffle.ssl.enabled":       func(s *site) { s.settings["mapreduce.shuffle.ssl.enabled"] = "1" },
		"containers warning: containers may fail": func(s *site) {
			s.settings["yarn.app.mapreduce.am.resource.mb"] = "512"
			s.SetOnNode("yarn.nodemanager.resource.memory.enforced", "false")
		},
		"containers fault: ":                        func(s *site) { s.settings["mapreduce.map.memory.mb"] = "8193" },
		"shuffle service fault: the NodeManager at": func(s *site) { s.SetOnNode("yarn.nodemanager.aux-services", "") },
		"history server warning: jobs can run":      func(s *site) { s.History.Answer(ipctest.AnyMethod, 1, refusal) },
		"task host fault: howdah.host.binary":       func(s *site) { s.settings["howdah.host.binary"] += ".missing" },
	} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			spoil(s)
			var found []string
			last := ""
			for finding := range yarn.Diagnose(t.Context(), s.fs, s.conf()) {
				last = finding.Subject
				if finding.Verdict != yarn.OK {
					found = append(found, last+" "+string(finding.Verdict)+": "+finding.Detail)
				}
			}
			if len(found) != min(len(want), 1) || !strings.HasPrefix(strings.Join(found, ""), want) || last != "task host" && !strings.HasPrefix(want, "configuration fault") {
				t.Errorf("found %q, and ended with %s", found, last)
			}
			if left := s.hdfs.Names(stagingArea); len(left) > 1 {
				t.Errorf("the staging area holds %q", left)
			}
		})
	}
}
