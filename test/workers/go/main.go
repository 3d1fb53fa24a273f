// Command worker is the Go test worker. See ../README.md.
package main

import (
	"context"
	"log"
	"os"
	"strings"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

const day = 24 * time.Hour

var edited = os.Getenv("EDITED") != ""

func mark(_ context.Context, _ int) error {
	marks, err := os.OpenFile(os.Getenv("MARKS"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if _, err = marks.WriteString("ran\n"); err != nil {
		return err
	}
	return marks.Close()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func order(ctx workflow.Context) error {
	edit := "same"
	if edited {
		edit, _, _ = strings.Cut(workflow.GetInfo(ctx).WorkflowExecution.ID, "/")
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute})
	signals := workflow.GetSignalChannel(ctx, "go")
	if edit == "throws" {
		panic("hunter2")
	}
	if edit == "timerFirst" || (edit == "patched" && workflow.GetVersion(ctx, "wait", workflow.DefaultVersion, 1) == 1) {
		must(workflow.Sleep(ctx, time.Millisecond))
	}
	must(workflow.ExecuteLocalActivity(ctx, mark, 0).Get(ctx, nil))
	name, amount := "charge", 1
	if edit == "renamed" {
		name = "debit"
	}
	if edit == "argument" {
		amount = 2
	}
	must(workflow.ExecuteActivity(ctx, name, amount).Get(ctx, nil))

	switch edit {
	case "returnsEarly":
		return nil
	case "failsEarly":
		return temporal.NewApplicationError("hunter2", "Early")
	case "addedToQuietTask":
		must(workflow.Sleep(ctx, day))
	case "localAtEnd":
		must(workflow.ExecuteLocalActivity(ctx, mark, 0).Get(ctx, nil))
	}
	signals.Receive(ctx, nil)

	if edit == "lastReplaced" {
		workflow.ExecuteActivity(ctx, "charge", 1)
	} else if edit != "lastRemoved" {
		workflow.NewTimer(ctx, 30*day)
	}
	if edit == "addedAfterLast" {
		workflow.NewTimer(ctx, day)
	}
	signals.Receive(ctx, nil)

	if edit == "closingTask" {
		must(workflow.Sleep(ctx, day))
	}
	return nil
}

// scrambler stands in for encryption.
type scrambler string

func (key scrambler) scramble(data []byte) []byte {
	out := make([]byte, len(data))
	for index, value := range data {
		out[index] = value ^ key[index%len(key)]
	}
	return out
}

func (key scrambler) Encode(payloads []*commonpb.Payload) ([]*commonpb.Payload, error) {
	out := make([]*commonpb.Payload, len(payloads))
	for index, payload := range payloads {
		data, err := payload.Marshal()
		if err != nil {
			return nil, err
		}
		out[index] = &commonpb.Payload{Metadata: map[string][]byte{"encoding": []byte("binary/encrypted")}, Data: key.scramble(data)}
	}
	return out, nil
}

func (key scrambler) Decode(payloads []*commonpb.Payload) ([]*commonpb.Payload, error) {
	out := make([]*commonpb.Payload, len(payloads))
	for index, payload := range payloads {
		out[index] = payload
		if string(payload.Metadata["encoding"]) == "binary/encrypted" {
			out[index] = &commonpb.Payload{}
			if err := out[index].Unmarshal(key.scramble(payload.Data)); err != nil {
				return nil, err
			}
		}
	}
	return out, nil
}

func main() {
	options := client.Options{HostPort: os.Getenv("TEMPORAL_ADDRESS"), Namespace: os.Getenv("TEMPORAL_NAMESPACE")}
	if key := os.Getenv("CODEC_KEY"); key != "" {
		options.DataConverter = converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), scrambler(key))
		options.FailureConverter = temporal.NewDefaultFailureConverter(temporal.DefaultFailureConverterOptions{
			DataConverter:          options.DataConverter,
			EncodeCommonAttributes: true,
		})
	}
	connection, err := client.Dial(options)
	if err != nil {
		log.Fatal(err)
	}
	settings := worker.Options{DeploymentOptions: worker.DeploymentOptions{
		UseVersioning: true,
		Version: worker.WorkerDeploymentVersion{
			DeploymentName: os.Getenv("TEMPORAL_DEPLOYMENT_NAME"),
			BuildID:        os.Getenv("TEMPORAL_WORKER_BUILD_ID"),
		},
		DefaultVersioningBehavior: workflow.VersioningBehaviorPinned,
	}}
	if os.Getenv("FAIL_WORKFLOWS") != "" {
		settings.WorkflowPanicPolicy = worker.FailWorkflow
	}
	process := worker.New(connection, os.Getenv("TEMPORAL_TASK_QUEUE"), settings)
	registration := workflow.RegisterOptions{Name: "order", VersioningBehavior: workflow.VersioningBehaviorAutoUpgrade}
	process.RegisterWorkflowWithOptions(order, registration)
	if !edited {
		registration.Name = "legacy"
		process.RegisterWorkflowWithOptions(func(ctx workflow.Context) error { return order(ctx) }, registration)
	}
	process.RegisterActivityWithOptions(mark, activity.RegisterOptions{Name: "charge"})
	if err := process.Run(worker.InterruptCh()); err != nil {
		log.Fatal(err)
	}
}
