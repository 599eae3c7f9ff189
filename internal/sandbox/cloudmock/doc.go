// Package cloudmock stands in, on loopback, for the login services of clouds.
// Each mock checks a request as the real service would, shares no code with
// the client, and judges its own tokens for sandboxtest.WithTokens.
package cloudmock
