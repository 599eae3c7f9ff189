package auth

import (
	"cmp"
	"context"
	"crypto/rsa"
	"encoding/json"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"
	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"k8s.io/client-go/util/keyutil"
)

const googleTokenURL = "https://oauth2.googleapis.com/token"

type gcpKey struct {
	Type         string `json:"type"`
	ClientEmail  string `json:"client_email"`
	PrivateKey   string `json:"private_key"`
	PrivateKeyID string `json:"private_key_id"`
	TokenURI     string `json:"token_uri"`
}

// gcpMethod trades a service account's key for access tokens.
func gcpMethod(host Host, source property) (*method, error) {
	key, err := parseGCPKey(source)
	if err != nil {
		return nil, err
	}
	privateKey := asPEM([]byte(key.PrivateKey))
	host.Secret(key.PrivateKey, string(privateKey))
	if key.Type != "" && key.Type != "service_account" {
		return nil, source.field("type").invalid("must be service_account")
	}
	if key.ClientEmail == "" {
		return nil, source.field("client_email").invalid("is missing; give the service account's whole JSON key")
	}
	parsed, err := keyutil.ParsePrivateKeyPEM(privateKey)
	if _, isRSA := parsed.(*rsa.PrivateKey); err != nil || !isRSA {
		return nil, source.field("private_key").invalid("is not an RSA private key in PEM")
	}
	config := &jwt.Config{
		Email: key.ClientEmail, PrivateKey: privateKey, PrivateKeyID: key.PrivateKeyID,
		TokenURL: cmp.Or(key.TokenURI, googleTokenURL),
		// Without the second scope, the cluster sees a number instead of the account's email.
		Scopes: []string{"https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"},
	}
	if err := checkTokenURL(source.field("token_uri"), config.TokenURL); err != nil {
		return nil, err
	}
	mint := func(ctx context.Context) (*oauth2.Token, error) { return exchange(ctx, source, config.TokenSource) }
	return &method{recognizes: isGoogleUser, login: func(c *connection, _ *rest.Config) (mintToken, error) {
		if exec := c.user.Exec; exec != nil && strings.Contains(strings.Join(exec.Args, " "), "--impersonate") {
			host.Warn("the kubeconfig's exec entry impersonates an account, which is ignored: the cluster sees " + key.ClientEmail)
		}
		return mint, nil
	}}, nil
}

func isGoogleUser(user clientcmdv1.AuthInfo) bool {
	return user.AuthProvider != nil && user.AuthProvider.Name == "gcp" || user.Exec != nil && strings.Contains(user.Exec.Command, "gcloud")
}

func parseGCPKey(source property) (key gcpKey, err error) {
	var data []byte
	if text, isText := source.value.(string); isText {
		var ok bool
		if data, ok = decodeBase64(text); !ok || !json.Valid(data) {
			data = []byte(text)
		}
	} else if data, err = json.Marshal(source.value); err != nil {
		return key, source.invalid("is not plain JSON data")
	}
	err = decodeDocument(source, data, "a service account's JSON key", &key)
	return key, err
}
