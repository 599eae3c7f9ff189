package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	sigV4Algorithm = "AWS4-HMAC-SHA256"
	stsVersion     = "2011-06-15"
)

// awsCredentials are an access key. The names are those of STS's answer.
type awsCredentials struct {
	ID           string `xml:"AccessKeyId"`
	Secret       string `xml:"SecretAccessKey"`
	SessionToken string
	Expiration   time.Time
}

// sigV4 signs for one service at one moment. It serves only our own
// requests, whose paths and header values need no escaping.
type sigV4 struct {
	key             awsCredentials
	region, service string
	at              time.Time
}

func (s sigV4) timestamp() string { return s.at.UTC().Format("20060102T150405Z") }

func (s sigV4) scope() string {
	return s.at.UTC().Format("20060102") + "/" + s.region + "/" + s.service + "/aws4_request"
}

// signature takes the headers by their lower-case names.
func (s sigV4) signature(method, path, query string, headers map[string]string, body string) string {
	lines := []string{method, path, query}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		lines = append(lines, name+":"+headers[name])
	}
	lines = append(lines, "", signedHeaders(headers), hexSHA256(body))
	text := strings.Join([]string{sigV4Algorithm, s.timestamp(), s.scope(), hexSHA256(strings.Join(lines, "\n"))}, "\n")
	sum := []byte("AWS4" + s.key.Secret)
	for _, step := range append(strings.Split(s.scope(), "/"), text) {
		mac := hmac.New(sha256.New, sum)
		mac.Write([]byte(step))
		sum = mac.Sum(nil)
	}
	return hex.EncodeToString(sum)
}

func signedHeaders(headers map[string]string) string {
	return strings.Join(slices.Sorted(maps.Keys(headers)), ";")
}

func hexSHA256(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// sign adds the Authorization header to a request that has no query.
func (s sigV4) sign(request *http.Request, body string) {
	request.Header.Set("X-Amz-Date", s.timestamp())
	if s.key.SessionToken != "" {
		request.Header.Set("X-Amz-Security-Token", s.key.SessionToken)
	}
	headers := map[string]string{"host": request.Host}
	for name := range request.Header {
		headers[strings.ToLower(name)] = request.Header.Get(name)
	}
	request.Header.Set("Authorization", sigV4Algorithm+" Credential="+s.key.ID+"/"+s.scope()+
		", SignedHeaders="+signedHeaders(headers)+
		", Signature="+s.signature(request.Method, request.URL.Path, "", headers, body))
}

// eksToken is a presigned GetCallerIdentity call, which the cluster makes to
// learn who we are. Clusters accept only AWS's own host in it.
func eksToken(key awsCredentials, region, cluster string, at time.Time) string {
	s := sigV4{key: key, region: region, service: "sts", at: at}
	host := awsHost("sts", region)
	headers := map[string]string{"host": host, "x-k8s-aws-id": cluster}
	values := url.Values{
		"Action":           {"GetCallerIdentity"},
		"Version":          {stsVersion},
		"X-Amz-Algorithm":  {sigV4Algorithm},
		"X-Amz-Credential": {key.ID + "/" + s.scope()},
		"X-Amz-Date":       {s.timestamp()},
		// STS ignores this, but old authenticators refuse more.
		"X-Amz-Expires":       {"60"},
		"X-Amz-SignedHeaders": {signedHeaders(headers)},
	}
	if key.SessionToken != "" {
		values.Set("X-Amz-Security-Token", key.SessionToken)
	}
	query := strings.ReplaceAll(values.Encode(), "+", "%20")
	address := "https://" + host + "/?" + query + "&X-Amz-Signature=" + s.signature(http.MethodGet, "/", query, headers, "")
	return "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(address))
}
