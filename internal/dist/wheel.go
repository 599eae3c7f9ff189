package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	pythonTag      = "py3"
	requiresPython = ">=3.6"
)

// pythonPackage names a package as pip and the manager know it.
type pythonPackage struct {
	Name    string `yaml:"package_name"`
	Version string `yaml:"package_version"`
}

// stem starts the names of the package's wheel, wagon and metadata folder.
func (p pythonPackage) stem() string {
	return strings.ReplaceAll(p.Name, "-", "_") + "-" + p.Version
}

// compatibilityTag says: any Python 3, no C interface, this platform.
func compatibilityTag(target platform) string {
	return pythonTag + "-none-" + target.wheelTag
}

// wheel packs the contents as https://packaging.python.org/specifications/binary-distribution-format/ describes.
// It requires no other package: the manager links its own cloudify-common into the plugin's virtualenv.
func wheel(pkg pythonPackage, summary string, target platform, contents []file, license file) (file, error) {
	tag := compatibilityTag(target)
	infoDir := pkg.stem() + ".dist-info"
	metadata := fmt.Appendf(nil, "Metadata-Version: 2.1\nName: %s\nVersion: %s\nSummary: %s\nLicense: Apache-2.0\nRequires-Python: %s\n",
		pkg.Name, pkg.Version, summary, requiresPython)
	format := fmt.Appendf(nil, "Wheel-Version: 1.0\nGenerator: cfy-kube\nRoot-Is-Purelib: false\nTag: %s\n", tag)
	members := slices.Concat(contents, under(infoDir, license, file{name: "METADATA", data: metadata}, file{name: "WHEEL", data: format}))
	index, err := record(infoDir+"/RECORD", members)
	if err != nil {
		return file{}, err
	}
	return zipOf(pkg.stem()+"-"+tag+".whl", append(members, index))
}

// record lists each member's hash and size, and itself without either.
func record(name string, members []file) (file, error) {
	var rows [][]string
	for _, member := range members {
		sum := sha256.Sum256(member.data)
		rows = append(rows, []string{member.name, "sha256=" + base64.RawURLEncoding.EncodeToString(sum[:]), strconv.Itoa(len(member.data))})
	}
	var buffer bytes.Buffer
	if err := csv.NewWriter(&buffer).WriteAll(append(rows, []string{name, "", ""})); err != nil {
		return file{}, fmt.Errorf("write %s: %w", name, err)
	}
	return file{name: name, data: buffer.Bytes()}, nil
}
