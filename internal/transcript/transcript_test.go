package transcript

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCreateReplacesOnlyATranscript(t *testing.T) {
	for content, replaced := range map[string]bool{
		"": true, record(t, call{}): true,
		"x": false, `{"version": 3, "steps": [], "endpoint": ""}`: false, `{"event":"start","time":"2027-01-01T00:00:00Z"}`: false,
	} {
		path := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		require.NoError(t, os.Chmod(path, 0o644))
		r, err := Create(path)
		after, _ := os.ReadFile(path)
		info, _ := os.Stat(path)
		if !replaced {
			assert.ErrorContains(t, err, "is not a transcript")
			assert.Equal(t, content, string(after))
			assert.EqualValues(t, 0o644, info.Mode().Perm())
			continue
		}
		require.NoError(t, err)
		assert.Regexp(t, `^\{"event":"transcript","time":"[^"]+","version":1\}\n$`, string(after))
		assert.EqualValues(t, 0o600, info.Mode().Perm())
		assert.NoError(t, errors.Join(r.Close(), r.Close()))
	}
	_, err := Create(t.TempDir())
	assert.Error(t, err)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) Do(req *http.Request) (*http.Response, error) { return f(req) }

func TestAClientSeesTheSameEvenIfAWriteFails(t *testing.T) {
	writes := 0
	r := New(writerFunc(func(p []byte) (int, error) {
		if writes++; writes > 1 {
			return 0, assert.AnError
		}
		return len(p), nil
	}))
	options := new(arm.ClientOptions)
	options.Transport = transportFunc(func(req *http.Request) (*http.Response, error) {
		sent, _ := io.ReadAll(req.Body)
		return (&call{response: string(sent)}).Do(req)
	})
	r.Attach(options)
	client, err := arm.NewClient("test", "v1.0.0", credential{}, options)
	require.NoError(t, err)
	for _, asStream := range []bool{false, true, false} {
		const body = `{"password": "swordfish"}`
		req, err := runtime.NewRequest(t.Context(), http.MethodPut, endpoint+site)
		require.NoError(t, err)
		require.NoError(t, req.SetBody(streaming.NopCloser(strings.NewReader(body)), "application/json"))
		if asStream {
			runtime.SkipBodyDownload(req)
		}
		resp, err := client.Pipeline().Do(req)
		require.NoError(t, err)
		got, _ := io.ReadAll(resp.Body)
		assert.JSONEq(t, body, string(got))
	}
	assert.Equal(t, 2, writes, "nothing follows a failed write")
	assert.ErrorIs(t, r.Close(), assert.AnError)
}

func TestEachLineIsOneWrite(t *testing.T) {
	var lines []string
	r := New(writerFunc(func(p []byte) (int, error) {
		lines = append(lines, string(p))
		return len(p), nil
	}))
	var clients sync.WaitGroup
	for range 20 {
		clients.Go(func() {
			refusal("two\nlines").send(t, r)
			r.Note("sent", r.Text(subscription))
		})
	}
	clients.Wait()
	require.NoError(t, r.Close())
	call{}.send(t, r)

	assert.Len(t, lines, 41)
	for _, line := range lines {
		assert.Regexp(t, `^\{.*\}\n$`, line)
	}
}

func TestASignInIsNotRecorded(t *testing.T) {
	var out strings.Builder
	options := new(arm.ClientOptions)
	options.Transport = &call{response: `{"access_token": "made-up"}`}
	New(&out).Attach(options)
	pipeline := runtime.NewPipeline("credential", "v1.0.0", runtime.PipelineOptions{}, &options.ClientOptions)
	for path, authorization := range map[string]string{"/tenant/oauth2/v2.0/token": "", "/jobs/1/oidctoken": "Bearer x", "/subscriptions": "Bearer x"} {
		req, err := runtime.NewRequest(t.Context(), http.MethodPost, endpoint+path)
		require.NoError(t, err)
		req.Raw().Header.Set("Authorization", authorization)
		_, err = pipeline.Do(req)
		require.NoError(t, err)
	}
	recorded := exchanges(t, out.String())
	require.Len(t, recorded, 1)
	assert.Equal(t, endpoint+"/subscriptions", recorded[0].URL)
}
