package render

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/internal/secret"
)

// This file hides the secrets that people put in tags and in the notes of locks.

// RedactText hides the parts of a text that have the shape of a secret.
func RedactText(text string) string { return secret.Redact(text) }

// redactTags returns a copy of the tags, which is never nil. It hides the whole of a value that holds a secret.
func redactTags(tags map[string]string) map[string]string {
	shown := make(map[string]string, len(tags))
	for name, value := range tags {
		if shown[name] = value; secret.InTag(name, value) {
			shown[name] = secret.Redacted
		}
	}
	return shown
}

// redactSweptTags returns a copy in which a digest stands for each secret, so that a run of the plan can still compare it.
func redactSweptTags(swept map[string]map[string]string) map[string]map[string]string {
	saved := make(map[string]map[string]string, len(swept))
	for group, tags := range swept {
		saved[group] = maps.Clone(tags)
		for name, value := range tags {
			if secret.InTag(name, value) {
				saved[group][name] = input.Digest(value)
			}
		}
	}
	return saved
}

// redactWhy hides the secret tags in a sweep's reason, which has a value in quotes or as NAME=VALUE.
func redactWhy(why string, tags map[string]string) string {
	var secrets []string
	for name, value := range tags {
		if secret.InTag(name, value) {
			secrets = append(secrets, value)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may be the start of another
	for _, value := range secrets {
		why = strings.ReplaceAll(strings.ReplaceAll(why, strconv.Quote(value), secret.Redacted), "="+value, "="+secret.Redacted)
	}
	return why
}
