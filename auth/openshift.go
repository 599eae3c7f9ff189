package auth

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
)

const logoutTimeout = 5 * time.Second

// openShiftSession logs in as oc does, and remembers its tokens in order to revoke them.
type openShiftSession struct {
	source             property
	host               Host
	username, password string
	server             string
	// api reaches the API server and oauth the OAuth server. Neither adds credentials.
	api, oauth http.RoundTripper

	mutex  sync.Mutex
	tokens []string
	// refusal is kept, because each try with a wrong password counts towards a lockout.
	refusal error
}

func openShiftMethod(host Host, source property) (*method, error) {
	s := &openShiftSession{source: source, host: host}
	var err error
	if s.password, err = passwordOf(host, source.field("password")); err != nil {
		return nil, err
	}
	if source.field("token").given() {
		return nil, source.field("token").invalid("belongs in configuration.api_options.api_key")
	}
	if err := source.allowOnly("username", "password"); err != nil {
		return nil, err
	}
	if s.username, err = source.field("username").text(); err != nil {
		return nil, err
	}
	switch {
	case s.username == "":
		return nil, source.field("username").invalid("is missing")
	case strings.Contains(s.username, ":"):
		return nil, source.field("username").invalid("may not hold a colon; for kube:admin, write kubeadmin")
	case s.password == "":
		return nil, source.field("password").invalid("is missing")
	}
	host.Secret(base64.StdEncoding.EncodeToString([]byte(s.username + ":" + s.password)))
	writtenByOC := func(user clientcmdv1.AuthInfo) bool { return strings.HasPrefix(user.Token, "sha256~") }
	return &method{login: s.start, recognizes: writtenByOC}, nil
}

func (s *openShiftSession) start(c *connection, config *rest.Config) (mintToken, error) {
	var err error
	if s.api, err = rest.TransportFor(rest.AnonymousClientConfig(config)); err != nil {
		return nil, property{name: c.serverName}.invalid("%w", err)
	}
	s.server, s.oauth = config.Host, oauthTransport(config)
	s.host.AtEnd(s.logout)
	return s.mint, nil
}

func (s *openShiftSession) mint(ctx context.Context) (*oauth2.Token, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.refusal != nil {
		return nil, s.refusal
	}
	endpoint, err := s.discover(ctx)
	if err != nil {
		return nil, err
	}
	token, err := s.authorize(ctx, endpoint)
	if err == nil {
		s.tokens = append(s.tokens, token.AccessToken)
	}
	return token, err
}

// logout deletes each token, which would otherwise stay valid for a day. Any user may delete their own.
func (s *openShiftSession) logout(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, logoutTimeout)
	defer cancel()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, token := range s.tokens {
		if err := s.revoke(ctx, token); err != nil {
			s.host.Warn(fmt.Sprintf("%s: the login's token stays valid until it expires, because it could not be revoked: %v", s.source.name, err))
		}
	}
	s.tokens = nil
}

func (s *openShiftSession) revoke(ctx context.Context, token string) error {
	// Before OpenShift 4.6, a token is its own object's name.
	name := token
	if secret, hashed := strings.CutPrefix(token, "sha256~"); hashed {
		sum := sha256.Sum256([]byte(secret))
		name = "sha256~" + base64.RawURLEncoding.EncodeToString(sum[:])
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodDelete, s.server+"/apis/oauth.openshift.io/v1/oauthaccesstokens/"+url.PathEscape(name), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := s.api.RoundTrip(request)
	if err != nil {
		return err
	}
	_ = response.Body.Close()
	// A 401 or a 404 means that the token has ended already.
	if status := response.StatusCode; status >= http.StatusMultipleChoices && status != http.StatusUnauthorized && status != http.StatusNotFound {
		return fmt.Errorf("the server answered %d", status)
	}
	return nil
}
