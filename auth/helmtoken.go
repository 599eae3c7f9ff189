package auth

import (
	"context"

	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"
)

// namesOnlyAUser reports api_options that hold a token, and nothing of a cluster.
func namesOnlyAUser(options property) bool {
	return options.field("api_key").given() && options.allowOnly("api_key", "debug") == nil
}

// replaceUser has a token stand in for the kubeconfig's user, as helm's --kube-token does.
func (c *connection) replaceUser(source property) error {
	token, err := c.bearerToken(source)
	if err != nil {
		return err
	}
	if c.method != nil {
		c.host.Warn("the authentication property is ignored, because " + source.name + " is given")
	}
	c.method = &method{login: func(*connection, *rest.Config) (mintToken, error) {
		return func(context.Context) (*oauth2.Token, error) { return &oauth2.Token{AccessToken: token}, nil }, nil
	}}
	return nil
}
