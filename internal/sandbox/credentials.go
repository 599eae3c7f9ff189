package sandbox

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Files in the private folder.
const (
	caCertFile     = "ca.crt"
	caKeyFile      = "ca.key"
	serverCertFile = "server.crt"
	serverKeyFile  = "server.key"
	accountKeyFile = "service-account.key"
	tokenFile      = "tokens.csv"
)

// credentials are the sandbox's certificate authority and its administrator's token.
type credentials struct {
	ca    tls.Certificate
	caPEM []byte
	token string
}

// generateCredentials writes new keys, certificates and a token under dir.
func generateCredentials(dir string) (*credentials, error) {
	caCert, caKey, err := issue(nil, &x509.Certificate{
		Subject: pkix.Name{CommonName: "cfy-kube-sandbox-ca"},
		IsCA:    true, KeyUsage: x509.KeyUsageCertSign,
	})
	if err != nil {
		return nil, err
	}
	ca, err := tls.X509KeyPair(caCert, caKey)
	if err != nil {
		return nil, err
	}
	// etcd and the API server share this one, with which the API server is also etcd's client.
	serverCert, serverKey, err := issue(&ca, &x509.Certificate{
		Subject:     pkix.Name{CommonName: "cfy-kube-sandbox"},
		DNSNames:    []string{"localhost", "kubernetes.default.svc"},
		IPAddresses: []net.IP{net.ParseIP(loopback)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
	if err != nil {
		return nil, err
	}
	_, accountKey, err := newKey()
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		caCertFile: caCert, caKeyFile: caKey, serverCertFile: serverCert, serverKeyFile: serverKey,
		accountKeyFile: accountKey, tokenFile: []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(filepath.Join(dir, privateFolder, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	return &credentials{ca: ca, caPEM: caCert, token: token}, nil
}

func loadCredentials(dir string) (*credentials, error) {
	private := filepath.Join(dir, privateFolder)
	ca, err := tls.LoadX509KeyPair(filepath.Join(private, caCertFile), filepath.Join(private, caKeyFile))
	if err != nil {
		return nil, err
	}
	line, err := os.ReadFile(filepath.Join(private, tokenFile))
	if err != nil {
		return nil, err
	}
	token, _, _ := strings.Cut(string(line), ",")
	return &credentials{ca: ca, caPEM: encodeCertificate(ca.Leaf.Raw), token: token}, nil
}

func (c *credentials) config(host string) *rest.Config {
	return &rest.Config{
		Host: host, BearerToken: c.token, QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: bytes.Clone(c.caPEM)},
	}
}

func (c *credentials) writeKubeconfig(path, host string) error {
	const name = "sandbox"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: host, CertificateAuthorityData: c.caPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"admin": {Token: c.token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: "admin"}},
		CurrentContext: name,
	}, path)
}

func (c *credentials) clientCertificate(user string, groups []string) (certPEM, keyPEM []byte, err error) {
	return issue(&c.ca, &x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: groups},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
}

// issue makes a key and its certificate, which is self-signed when ca is nil.
func issue(ca *tls.Certificate, template *x509.Certificate) (certPEM, keyPEM []byte, err error) {
	key, keyPEM, err := newKey()
	if err != nil {
		return nil, nil, err
	}
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = template.NotBefore.AddDate(1, 0, 0)
	template.KeyUsage |= x509.KeyUsageDigitalSignature
	template.BasicConstraintsValid = true
	parent, signer := template, any(key)
	if ca != nil {
		parent, signer = ca.Leaf, ca.PrivateKey
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, &key.PublicKey, signer)
	if err != nil {
		return nil, nil, err
	}
	return encodeCertificate(der), keyPEM, nil
}

func newKey() (*ecdsa.PrivateKey, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return nil, nil, err
	}
	return key, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), nil
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}
