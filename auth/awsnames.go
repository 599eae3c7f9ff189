package auth

import (
	"regexp"
	"strings"
)

// awsForm is what a value must look like before it goes into a host, a path or a header.
// The pattern is compiled on use, so that other operations do not pay for it.
type awsForm struct{ pattern, description string }

var (
	awsKeyIDForm      = awsForm{`\w{16,128}`, "the id of an access key: 16 to 128 letters and digits"}
	awsSecretForm     = awsForm{`[!-~]+`, "one line of ASCII, with no spaces"}
	awsRegionForm     = awsForm{`[a-z]{2,4}(-[a-z]{1,20}){1,2}-\d{1,2}`, "a region such as eu-west-1"}
	awsClusterForm    = awsForm{`[0-9A-Za-z][\w.-]{0,252}`, "a cluster's name, not its ARN: letters, digits, dots, - and _"}
	awsRoleForm       = awsForm{`arn:aws[a-z-]*:iam::\d{12}:role/[!-~]{1,600}`, "an ARN such as arn:aws:iam::111122223333:role/deployer"}
	awsSessionForm    = awsForm{`[\w+=,.@-]{2,64}`, "2 to 64 letters, digits or _+=,.@-"}
	awsExternalIDForm = awsForm{`[\w+=,.@:/-]{2,}`, "2 or more letters, digits or _+=,.@:/-"}
)

func (f awsForm) fits(text string) bool {
	return regexp.MustCompile(`^(?:` + f.pattern + `)$`).MatchString(text)
}

// read returns the first of sources that is given, or "".
func (f awsForm) read(sources ...property) (string, error) {
	for _, source := range sources {
		text, err := source.text()
		if err == nil && text != "" && !f.fits(text) {
			return "", source.invalid("must be %s", f.description)
		}
		if err != nil || text != "" {
			return text, err
		}
	}
	return "", nil
}

// awsPartition is a group of regions with accounts and a domain of its own.
type awsPartition struct{ regionPrefix, name, domain string }

var awsPartitions = []awsPartition{
	{"cn-", "aws-cn", "amazonaws.com.cn"},
	{"us-gov-", "aws-us-gov", "amazonaws.com"},
	{"eusc-", "aws-eusc", "amazonaws.eu"},
	{"us-iso-", "aws-iso", "c2s.ic.gov"},
	{"us-isob-", "aws-iso-b", "sc2s.sgov.gov"},
	{"eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"},
	{"us-isof-", "aws-iso-f", "csp.hci.ic.gov"},
}

func awsPartitionOf(region string) awsPartition {
	for _, partition := range awsPartitions {
		if strings.HasPrefix(region, partition.regionPrefix) {
			return partition
		}
	}
	return awsPartition{name: "aws", domain: "amazonaws.com"}
}

func awsHost(service, region string) string {
	return service + "." + region + "." + awsPartitionOf(region).domain
}

// eksRegionOf finds the region in an EKS endpoint such as https://ID.gr7.eu-west-1.eks.amazonaws.com.
func eksRegionOf(server string) string {
	if found := regexp.MustCompile(`\.([a-z0-9-]+)\.(?:eks\.amazonaws|api\.aws|api\.amazonwebservices)\b`).FindStringSubmatch(server); found != nil && awsRegionForm.fits(found[1]) {
		return found[1]
	}
	return ""
}
