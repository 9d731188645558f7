// Package quickstart holds the tests that docs/armretry.md and docs/waiting.md show whole. Each file works by itself,
// copied into an empty module.
package quickstart
