package auth

import (
	"context"
	"time"

	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"
)

// rereadEvery is well within the two minutes by which a kubelet replaces a token before its end.
const rereadEvery = time.Minute

// useTokenFile reads the file now. One on this host is read again now and then,
// and after a 401; a blueprint's files do not change.
func (c *connection) useTokenFile(ctx context.Context, config *rest.Config, source property, name string, from origin) (err error) {
	read := func(ctx context.Context) (string, error) {
		data, err := from.read(ctx, name)
		if err != nil {
			return "", source.unreadable(err)
		}
		content := property{source.name, string(data)}
		if !content.given() {
			return "", source.invalid("the file is empty")
		}
		return c.bearerToken(content)
	}
	if config.BearerToken, err = read(ctx); err != nil || from.folder == "" && !isOnHost(name) {
		return err
	}
	last := config.BearerToken
	c.login = func(ctx context.Context) (*oauth2.Token, error) {
		// A file that is being rewritten is empty or absent for a moment.
		if token, err := read(ctx); err != nil {
			c.host.Debug("keeping the last token: " + err.Error())
		} else {
			last = token
		}
		return &oauth2.Token{AccessToken: last, Expiry: time.Now().Add(rereadEvery + renewEarly)}, nil
	}
	return nil
}
