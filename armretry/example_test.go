package armretry_test

import (
	"context"
	"fmt"
	"log"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/armretry"
	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/errclass"
)

const exampleAddress = "/subscriptions/s/resourceGroups/demo/providers/Microsoft.Network/publicIPAddresses/web"

// busyOnce returns a fake ARM that refuses the first DELETE.
func busyOnce() *armtest.Server {
	server, err := armtest.NewServer(nil)
	if err == nil {
		err = server.Load([]byte(`{"id": "` + exampleAddress + `"}`))
	}
	if err == nil {
		err = server.Inject(armtest.Fault{Method: "DELETE", Count: 1, Status: 409, Code: "AnotherOperationInProgress"})
	}
	if err != nil {
		log.Fatal(err)
	}
	return server
}

func ExampleNewPolicy() {
	server := busyOnce()
	cred, options := server.Credential(), server.ClientOptions()

	retry := armretry.NewPolicy(&armretry.Options{OnRetry: func(r armretry.Retry) {
		fmt.Println("sending the", r.Method, "again after", errclass.Classify(r.Err).Code)
	}})
	options.PerCallPolicies = append(options.PerCallPolicies, retry)

	client, err := arm.NewClient("example", "v1.0.0", cred, options) // or any client of the Azure SDK
	if err != nil {
		log.Fatal(err)
	}
	req, err := runtime.NewRequest(context.Background(), http.MethodDelete, client.Endpoint()+exampleAddress+"?api-version=2024-05-01")
	if err != nil {
		log.Fatal(err)
	}
	resp, err := client.Pipeline().Do(req)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resp.StatusCode)
	// Output:
	// sending the DELETE again after AnotherOperationInProgress
	// 202
}

func ExampleNewTransport() {
	server := busyOnce()
	client := &http.Client{Transport: armretry.NewTransport(server.Transport(), nil)}

	token, err := server.Credential().GetToken(context.Background(), policy.TokenRequestOptions{})
	if err != nil {
		log.Fatal(err)
	}
	req, err := http.NewRequest(http.MethodDelete, server.URL()+exampleAddress+"?api-version=2024-05-01", nil)
	if err != nil {
		log.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+token.Token)
	resp, err := client.Do(req)
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	fmt.Println(resp.StatusCode, "after", len(server.Requests()), "requests")
	// Output: 202 after 2 requests
}
