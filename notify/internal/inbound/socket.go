package inbound

import (
	"context"
	"log/slog"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/tfwho/tfwho/internal/retry"
)

// redialAfter is the longest pause after an error that slack-go does not retry itself.
const redialAfter = 30 * time.Second

// Listen holds a Socket Mode connection until ctx ends.
func Listen(ctx context.Context, api *slack.Client, inbox Inbox, log *slog.Logger) {
	pauses := retry.Doubling(redialAfter, redialAfter)
	for {
		err := session(ctx, socketmode.New(api), inbox, log)
		if ctx.Err() != nil {
			return
		}
		log.Error("Slack refuses Socket Mode, so buttons and commands do nothing; check SLACK_APP_TOKEN with `tfwhod slack check`", "error", err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pauses.Next()):
		}
	}
}

func session(ctx context.Context, client *socketmode.Client, inbox Inbox, log *slog.Logger) error {
	ended := make(chan error, 1)
	go func() { ended <- client.RunContext(ctx) }()
	for {
		select {
		case err := <-ended:
			return err
		case event := <-client.Events:
			// Slack's hello has no envelope, and must not be acknowledged.
			if event.Request != nil && event.Request.EnvelopeID != "" {
				if err := client.AckCtx(ctx, event.Request.EnvelopeID, nil); err != nil && ctx.Err() == nil {
					log.Warn("cannot acknowledge a message from Slack", "error", err)
				}
			}
			switch data := event.Data.(type) {
			case slack.InteractionCallback:
				inbox.Interaction(data)
			case slack.SlashCommand:
				inbox.Command(data)
			case *socketmode.ConnectedEvent:
				log.Info("connected to Slack in Socket Mode")
			case *slack.ConnectionErrorEvent:
				log.Warn("cannot connect to Slack; trying again", "error", data.ErrorObj, "in", data.Backoff)
			}
		}
	}
}
