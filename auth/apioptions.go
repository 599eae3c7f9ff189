package auth

import (
	"context"
	"strings"

	"k8s.io/client-go/rest"
)

func (c *connection) fromAPIOptions(ctx context.Context, options property) (*rest.Config, error) {
	token, err := c.bearerToken(options.field("api_key"))
	if err != nil {
		return nil, err
	}
	if err := options.allowOnly("host", "api_key", "ssl_ca_cert", "cert_file", "key_file", "verify_ssl", "debug"); err != nil {
		return nil, err
	}
	config := &rest.Config{BearerToken: token}
	c.serverName = options.field("host").name
	if config.Host, err = options.field("host").text(); err != nil {
		return nil, err
	}
	verify, err := options.field("verify_ssl").boolean(true)
	if err != nil {
		return nil, err
	}
	source := func(key string) pemSource { return pemSource{options.field(key), c.host.readAnywhere} }
	// client-go refuses a CA together with Insecure, where the Python client ignores the CA.
	if config.Insecure = !verify; verify {
		if config.CAData, err = loadCA(ctx, source("ssl_ca_cert")); err != nil {
			return nil, err
		}
	}
	if c.method != nil && token != "" {
		c.host.Warn("the authentication property is ignored, because " + options.field("api_key").name + " is given")
		c.method = nil
	}
	if c.method != nil {
		return config, nil
	}
	return config, c.loadClientCertificate(ctx, config, source("cert_file"), source("key_file"))
}

// bearerToken removes what comes along when a token is copied from a file or a header.
func (c *connection) bearerToken(source property) (string, error) {
	token, err := source.text()
	if err != nil || token == "" {
		return "", err
	}
	token = strings.TrimPrefix(token, "\ufeff")
	if words := strings.Fields(token); len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
		token = words[1]
	}
	c.host.Secret(token)
	if !isToken(token) || strings.EqualFold(token, "Bearer") {
		return "", source.invalid("is not a token: it must be one word of printable ASCII")
	}
	return token, nil
}

func isToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
