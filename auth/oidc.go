package auth

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// oidcProvider is a kubeconfig's oidc auth provider. What it gets stays in memory.
type oidcProvider struct {
	host                           Host
	source                         property
	transport                      http.RoundTripper
	issuer, clientID, clientSecret string
	idToken, refreshToken          string
	tokenURL                       string
	secretInForm, warned           bool
}

func (c *connection) oidcLogin(ctx context.Context, source property, config map[string]string, read readFile) (mintToken, error) {
	p := &oidcProvider{
		host: c.host, source: source, transport: http.DefaultTransport, issuer: config["idp-issuer-url"],
		clientID: config["client-id"], clientSecret: config["client-secret"], refreshToken: strings.TrimSpace(config["refresh-token"]),
	}
	c.host.Secret(p.clientSecret, p.refreshToken)
	var err error
	if p.idToken, err = c.bearerToken(source.child("id-token", config["id-token"])); err != nil {
		return nil, err
	}
	if p.refreshToken == "" {
		if expiry := expiryOf(p.idToken); p.idToken == "" || !expiry.IsZero() && expiry.Before(time.Now()) {
			return nil, source.invalid("has no id-token that is still valid, and no refresh-token; log in again and give the new kubeconfig")
		}
		return func(context.Context) (*oauth2.Token, error) { return &oauth2.Token{AccessToken: p.idToken}, nil }, nil
	}
	if err := checkTokenURL(source.field("idp-issuer-url"), p.issuer); err != nil {
		return nil, err
	}
	if p.clientID == "" {
		return nil, source.field("client-id").invalid("is missing")
	}
	key := "idp-certificate-authority"
	if config[key+"-data"] != "" {
		key += "-data"
	}
	authority, err := loadCA(ctx, pemSource{source.child(key, config[key]), read})
	if authority != nil {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(authority)
		p.transport = &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}}
	}
	return p.mint, err
}

// mint offers the kubeconfig's own token once: a second call means that it expired or was refused.
func (p *oidcProvider) mint(ctx context.Context) (*oauth2.Token, error) {
	own := &oauth2.Token{AccessToken: p.idToken, Expiry: expiryOf(p.idToken)}
	if p.idToken = ""; time.Until(own.Expiry) > renewEarly {
		return own, nil
	}
	if err := p.discover(ctx); err != nil {
		return nil, err
	}
	var reply struct {
		IDToken      string `json:"id_token"`
		RefreshToken string `json:"refresh_token"`
	}
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {p.refreshToken}, "client_id": {p.clientID}}
	if err := p.ask(ctx, p.tokenURL, form, &reply); err != nil {
		return nil, err
	}
	p.host.Secret(reply.IDToken, reply.RefreshToken)
	if renewed := cmp.Or(reply.RefreshToken, p.refreshToken); renewed != p.refreshToken {
		if p.refreshToken = renewed; !p.warned {
			p.warned = true
			p.host.Warn(p.source.name + ": the issuer sent a new refresh-token, which is not saved; if each works only once, the next operation cannot log in")
		}
	}
	if !isToken(reply.IDToken) {
		return nil, fault.Permanent(fault.TokenFailed, "%s: the issuer sent no id_token; log in again with the scope openid", p.source.name)
	}
	return &oauth2.Token{AccessToken: reply.IDToken, Expiry: expiryOf(reply.IDToken)}, nil
}

func (p *oidcProvider) discover(ctx context.Context) error {
	if p.tokenURL != "" {
		return nil
	}
	var document struct {
		TokenURL string   `json:"token_endpoint"`
		Methods  []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err := p.ask(ctx, strings.TrimRight(p.issuer, "/")+"/.well-known/openid-configuration", nil, &document); err != nil {
		return err
	}
	if err := checkTokenURL(property{name: p.source.name + ": the issuer's token_endpoint"}, document.TokenURL); err != nil {
		return err
	}
	p.tokenURL, p.secretInForm = document.TokenURL, slices.Contains(document.Methods, "client_secret_post")
	return nil
}

// ask gets a JSON answer, by POST if there is a form. It follows no redirect.
func (p *oidcProvider) ask(ctx context.Context, address string, form url.Values, into any) error {
	method, what := http.MethodGet, p.source.name+": the issuer's discovery"
	if form != nil {
		method, what = http.MethodPost, p.source.name+": the issuer's token endpoint"
		if p.secretInForm && p.clientSecret != "" {
			form.Set("client_secret", p.clientSecret)
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(form.Encode()))
	if err != nil {
		return p.source.field("idp-issuer-url").invalid("must be an https:// URL")
	}
	if form != nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		if !p.secretInForm && p.clientSecret != "" {
			request.SetBasicAuth(url.QueryEscape(p.clientID), url.QueryEscape(p.clientSecret))
		}
	}
	var body []byte
	response, err := p.transport.RoundTrip(request)
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(response.Body, maxOutputBytes))
		_ = response.Body.Close()
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.Permanent(fault.TokenFailed, "%s is not trusted; set idp-certificate-authority: %w", what, err)
	} else if err != nil {
		return fault.Transient(fault.TokenFailed, "%s did not answer: %w", what, err)
	}
	switch code := response.StatusCode; {
	case statusMayPass(code):
		return fault.Transient(fault.TokenFailed, "%s answered %d%s", what, code, oauthReason(body))
	case code != http.StatusOK:
		return fault.Permanent(fault.TokenFailed, "%s answered %d%s; log in again and give the new kubeconfig", what, code, oauthReason(body))
	case json.Unmarshal(body, into) != nil:
		return fault.Permanent(fault.TokenFailed, "%s did not answer in JSON; check idp-issuer-url", what)
	}
	return nil
}

// expiryOf reads a JWT's exp, unverified. It is zero for any other token.
func expiryOf(token string) time.Time {
	var claims struct{ Exp float64 }
	if parts := strings.Split(token, "."); len(parts) == 3 {
		if payload, err := base64.RawURLEncoding.DecodeString(parts[1]); err == nil && json.Unmarshal(payload, &claims) == nil && claims.Exp > 0 {
			return time.Unix(int64(claims.Exp), 0)
		}
	}
	return time.Time{}
}
