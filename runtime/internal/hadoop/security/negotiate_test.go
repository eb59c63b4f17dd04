package security

import "testing"

func TestWebPrincipal(t *testing.T) {
	p := profile{"domain_realm .example.com": {"WIDE"}, "domain_realm odd.example.com": {"ODD"}}
	for host, want := range map[string]string{
		"KMS.a.example.com": "HTTP/kms.a.example.com@WIDE",
		"odd.example.com":   "HTTP/odd.example.com@ODD",
		"example.com":       "HTTP/example.com",
		"kms":               "HTTP/kms",
	} {
		if got := p.webPrincipal(host); got != want {
			t.Errorf("%s is %s, want %s", host, got, want)
		}
	}
}
