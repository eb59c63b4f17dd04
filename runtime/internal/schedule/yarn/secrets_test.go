package yarn

import (
	"bytes"
	"maps"
	"strings"
	"testing"
)

func TestSecretsInHadoopOptsStayOutOfJobXML(t *testing.T) {
	t.Setenv("HADOOP_OPTS", "-Dmy.key=hunter2 -Ddb.password=hunter2 -Dhdp.version=3.1")
	c := confOf("fs.s3a.secret.key=${my.key}", "url=db:${db.password}", "jars=/hdp/${hdp.version}")
	taken, err := takeSecrets(c)
	var xml bytes.Buffer
	if err != nil || c.WriteXML(&xml) != nil || strings.Contains(xml.String(), "hunter2") || !strings.Contains(xml.String(), ">3.1<") ||
		!maps.Equal(taken, settingsOf("fs.s3a.secret.key=hunter2", "db.password=hunter2")) {
		t.Errorf("took %v, with error %v, and left %s", taken, err, &xml)
	}
}
