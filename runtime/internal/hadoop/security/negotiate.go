package security

import (
	"context"
	"encoding/base64"
	"net/http"
	"strings"
)

const negotiate = "Negotiate"

// WantsKerberos reports whether a web server has refused a request for want of a Kerberos login.
func WantsKerberos(response *http.Response) bool {
	_, offered := negotiation(response)
	return response.StatusCode == http.StatusUnauthorized && offered
}

func negotiation(response *http.Response) (token string, found bool) {
	for _, challenge := range response.Header.Values("WWW-Authenticate") {
		if token, found := strings.CutPrefix(challenge, negotiate); found {
			return strings.TrimSpace(token), true
		}
	}
	return "", false
}

// Negotiate adds a Kerberos login to a request, in the form that Hadoop's web servers take: RFC 4559,
// with a bare Kerberos token. It is good for that one request. verify fails unless the response
// proves that the server is HTTP/HOST.
func (id *Identity) Negotiate(ctx context.Context, request *http.Request) (verify func(*http.Response) error, _ error) {
	profile, err := loadProfile()
	if err != nil {
		return nil, err
	}
	login, err := id.NewGSSAPI(ctx, profile.webPrincipal(request.URL.Hostname()), Authentication)
	if err != nil {
		return nil, err
	}
	token, err := login.Step(nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", negotiate+" "+base64.StdEncoding.EncodeToString(token))
	return func(response *http.Response) error {
		encoded, _ := negotiation(response)
		proof, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || len(proof) == 0 {
			return errUnproven
		}
		_, err = login.Step(proof)
		return err
	}, nil
}

// webPrincipal takes the realm from [domain_realm], where a host's own entry counts before those of
// its domains. With no entry it leaves the realm out.
func (p profile) webPrincipal(host string) string {
	host = strings.ToLower(host)
	for name := host; name != ""; {
		if realms := p["domain_realm "+name]; len(realms) > 0 {
			return "HTTP/" + host + "@" + realms[0]
		}
		if dot := strings.IndexByte(name, '.'); dot >= 0 {
			name = name[max(dot, 1):]
		} else {
			break
		}
	}
	return "HTTP/" + host
}
