package cloudmock

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// awsClaim is what a request says about its Signature Version 4.
type awsClaim struct{ credential, signedHeaders, signature, date, sessionToken string }

var awsAuthorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=(\S+), ?SignedHeaders=(\S+), ?Signature=([0-9a-f]{64})$`)

func awsHeaderClaim(r *http.Request) awsClaim {
	parts := awsAuthorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if parts == nil {
		return awsClaim{}
	}
	return awsClaim{parts[1], parts[2], parts[3], r.Header.Get("X-Amz-Date"), r.Header.Get("X-Amz-Security-Token")}
}

// verify returns the ARN of whoever signed the request.
func (a *AWS) verify(r *http.Request, body []byte, service string, claim awsClaim) (string, *awsRefusal) {
	id, scope, _ := strings.Cut(claim.credential, "/")
	a.mutex.Lock()
	holder, known := a.holders[id]
	a.mutex.Unlock()
	if !known || holder.SessionToken != claim.sessionToken {
		return "", &awsRefusal{http.StatusForbidden, "InvalidClientTokenId", "The security token included in the request is invalid."}
	}
	signedAt, err := time.Parse("20060102T150405Z", claim.date)
	day, names := signedAt.Format("20060102"), strings.Split(claim.signedHeaders, ";")
	if err != nil || time.Since(signedAt).Abs() > 15*time.Minute || !slices.Contains(names, "host") || !slices.IsSorted(names) ||
		scope != fmt.Sprintf("%s/%s/%s/aws4_request", day, a.Region, service) {
		return "", &awsRefusal{http.StatusForbidden, "SignatureDoesNotMatch", "The date, scope or signed headers are wrong."}
	}
	var headers string
	for _, name := range names {
		value := r.Header.Get(name)
		if name == "host" {
			value = r.Host
		}
		headers += fmt.Sprintf("%s:%s\n", name, strings.Join(strings.Fields(value), " "))
	}
	canonical := fmt.Sprintf("%s\n%s\n%s\n%s\n%s\n%x", r.Method, r.URL.EscapedPath(), awsCanonicalQuery(r.URL.Query()), headers, claim.signedHeaders, sha256.Sum256(body))
	key := awsMAC(awsMAC(awsMAC(awsMAC([]byte("AWS4"+holder.Secret), day), a.Region), service), "aws4_request")
	want := awsMAC(key, fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", claim.date, scope, sha256.Sum256([]byte(canonical))))
	if fmt.Sprintf("%x", want) != claim.signature {
		return "", &awsRefusal{http.StatusForbidden, "SignatureDoesNotMatch", "The signature does not match.\n\nThe canonical string is\n" + canonical}
	}
	return holder.ARN, nil
}

func awsMAC(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

var awsReserved = regexp.MustCompile(`[^A-Za-z0-9_.~-]`)

func awsCanonicalQuery(query url.Values) string {
	query.Del("X-Amz-Signature")
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(query)) {
		pairs = append(pairs, name+"="+awsReserved.ReplaceAllStringFunc(query.Get(name), func(c string) string { return fmt.Sprintf("%%%02X", c) }))
	}
	return strings.Join(pairs, "&")
}

var awsTokenParameters = []string{
	"Action", "Version", "X-Amz-Algorithm", "X-Amz-Credential", "X-Amz-Date",
	"X-Amz-Expires", "X-Amz-Security-Token", "X-Amz-Signature", "X-Amz-SignedHeaders",
}

// Judge makes the checks of the cluster's authenticator, then those of STS, and
// sends nothing anywhere. The user is the signer's ARN, and an administrator.
func (a *AWS) Judge(token string) (user string, groups []string, ok bool) {
	encoded, isEKS := strings.CutPrefix(token, "k8s-aws-v1.")
	address, err := base64.RawURLEncoding.DecodeString(encoded)
	if !isEKS || err != nil || len(token) > 4096 || !strings.HasPrefix(string(address), "https://"+a.stsHost+"/?") {
		return "", nil, false
	}
	request, err := http.NewRequest(http.MethodGet, string(address), nil)
	if err != nil {
		return "", nil, false
	}
	request.Header.Set("X-K8s-Aws-Id", a.Cluster)
	query := request.URL.Query()
	for name, values := range query {
		if !slices.Contains(awsTokenParameters, name) || len(values) != 1 {
			return "", nil, false
		}
	}
	claim := awsClaim{query.Get("X-Amz-Credential"), query.Get("X-Amz-SignedHeaders"), query.Get("X-Amz-Signature"), query.Get("X-Amz-Date"), query.Get("X-Amz-Security-Token")}
	seconds, err := strconv.Atoi(query.Get("X-Amz-Expires"))
	if err != nil || seconds < 0 || seconds > 900 || query.Get("Action") != "GetCallerIdentity" || query.Get("Version") != awsSTSVersion ||
		query.Get("X-Amz-Algorithm") != "AWS4-HMAC-SHA256" || !slices.Contains(strings.Split(claim.signedHeaders, ";"), "x-k8s-aws-id") {
		return "", nil, false
	}
	user, refusal := a.verify(request, nil, "sts", claim)
	return user, []string{"system:masters"}, refusal == nil
}
