// Package report draws a deployment, as a Mermaid chart or as one self-contained HTML page.
package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/runner"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

type page struct {
	*runner.Overview
	Version        string
	Style          template.CSS
	StyleHash      string
	Drawing        drawing
	Timeline       *timeline
	Objects, Ready int
}

// Warns reports a message that is at the top of the page already.
func (p page) Warns(message string) bool {
	return slices.ContainsFunc(p.Warnings, func(warning string) bool { return strings.HasSuffix(warning, message) })
}

// Page returns the report. It has no script, and its policy forbids any, and any request.
func Page(overview *runner.Overview, version string) ([]byte, error) {
	// Parsed here, since every operation would pay for it at start-up.
	parsed, err := template.New("report").Funcs(template.FuncMap{
		"caption": caption, "lastPart": lastPart, "verdict": verdict, "valueText": valueText,
		"moment": func(at time.Time) string { return at.UTC().Format("2 Jan 2006, 15:04:05 UTC") },
	}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	style := strings.ReplaceAll(pageStyle, "\r", "") // A browser hashes it without.
	sum := sha256.Sum256([]byte(style))
	data := page{
		Overview: overview, Version: version, Style: template.CSS(style), StyleHash: base64.StdEncoding.EncodeToString(sum[:]),
		Drawing: draw(overview.Topology), Timeline: chart(overview.Journal),
	}
	for _, node := range overview.Nodes {
		for _, instance := range node.Instances {
			for _, object := range instance.Objects {
				if data.Objects++; object.Health == runner.HealthReady {
					data.Ready++
				}
			}
		}
	}
	var html bytes.Buffer
	if err := parsed.Execute(&html, data); err != nil {
		return nil, fmt.Errorf("draw the report: %w", err)
	}
	return bytes.Map(harmless, html.Bytes()), nil
}

// harmless replaces what would steer a terminal, or turn the text around it.
func harmless(char rune) rune {
	if !strings.ContainsRune("\t\n\r", char) && unicode.In(char, unicode.Cc, unicode.Bidi_Control) {
		return unicode.ReplacementChar
	}
	return char
}

func verdict(health runner.Health) string {
	switch health {
	case runner.HealthUnready:
		return "not ready"
	case runner.HealthNone:
		return "no objects"
	default:
		return string(health)
	}
}

func valueText(value any) (string, error) {
	if text, isText := value.(string); isText {
		return text, nil
	}
	encoded, err := ordered.Encode(value)
	if err != nil {
		return "", err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, encoded, "", "  ")
	return indented.String(), err
}
