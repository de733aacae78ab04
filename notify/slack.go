package notify

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"

	"github.com/tfwho/tfwho/notify/internal/blocks"
)

const callTimeout = 10 * time.Second

// SlackSettings say how to reach one workspace.
type SlackSettings struct {
	// APIURL is Slack's own if empty.
	APIURL   string
	BotToken string
	// AppToken turns on Socket Mode, and SigningSecret HTTP mode.
	AppToken, SigningSecret string
	// PageURL is where people reach the daemon. If it is set, each lock links to its timeline there.
	PageURL string
	// Transport carries the Web API's calls. It is the standard one if nil.
	Transport http.RoundTripper
	// Log is slog's default logger if nil.
	Log *slog.Logger
}

// Slack is the bot in one workspace. It is safe for concurrent use. It neither
// retries nor paces its calls: a failed one returns a *DeliveryError.
type Slack struct {
	settings SlackSettings
	api      *slack.Client
	http     *http.Client
	log      *slog.Logger
	web      page
	identity atomic.Pointer[slack.AuthTestResponse]
}

// Posted is where Slack put a message.
type Posted struct{ Channel, Timestamp string }

// NewSlack returns the bot. It makes no call.
func NewSlack(settings SlackSettings) *Slack {
	settings.APIURL = strings.TrimSuffix(cmp.Or(settings.APIURL, slack.APIURL), "/") + "/"
	client := &http.Client{Timeout: callTimeout, Transport: settings.Transport}
	return &Slack{
		settings: settings,
		http:     client,
		log:      cmp.Or(settings.Log, slog.Default()),
		web:      page(strings.TrimRight(settings.PageURL, "/")),
		api: slack.New(settings.BotToken,
			slack.OptionAPIURL(settings.APIURL), slack.OptionAppLevelToken(settings.AppToken), slack.OptionHTTPClient(client)),
	}
}

// Post sends a notice to a channel or a user, given by ID.
func (s *Slack) Post(ctx context.Context, to string, notice Notice) (Posted, error) {
	return s.post(ctx, to, notice.message(s.web, time.Now()))
}

// Update rewrites a message. Slack notifies nobody of that.
func (s *Slack) Update(ctx context.Context, at Posted, notice Notice) error {
	_, _, _, err := s.api.UpdateMessageContext(ctx, at.Channel, at.Timestamp, content(notice.message(s.web, time.Now())))
	return delivery(err)
}

// Remind draws attention to a message again, with one line in its thread.
func (s *Slack) Remind(ctx context.Context, at Posted, notice Notice) error {
	_, err := s.post(ctx, at.Channel, blocks.Say("Reminder: "+notice.summary()), slack.MsgOptionTS(at.Timestamp), slack.MsgOptionBroadcast())
	return err
}

func (s *Slack) post(ctx context.Context, to string, message blocks.Message, more ...slack.MsgOption) (Posted, error) {
	channel, timestamp, err := s.api.PostMessageContext(ctx, to, append(more, content(message))...)
	if err == nil && timestamp == "" {
		// slack-go reports success for a refusal that names no error.
		err = errors.New("Slack did not say where it put the message")
	}
	return Posted{Channel: channel, Timestamp: timestamp}, delivery(err)
}

func content(message blocks.Message) slack.MsgOption {
	return slack.MsgOptionCompose(
		slack.MsgOptionText(message.Text, false), slack.MsgOptionBlocks(message.Blocks...),
		slack.MsgOptionParse(false), slack.MsgOptionDisableMarkdown(),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(),
	)
}

// Directory returns every account in the workspace.
func (s *Slack) Directory(ctx context.Context) ([]Account, error) {
	self, err := s.self(ctx)
	if err != nil {
		return nil, err
	}
	users, err := s.api.GetUsersContext(ctx)
	accounts := make([]Account, len(users))
	for i, user := range users {
		accounts[i] = accountOf(user, self.TeamID)
	}
	return accounts, delivery(err)
}

// GroupMembers returns the user IDs in a user group.
func (s *Slack) GroupMembers(ctx context.Context, group string) ([]string, error) {
	members, err := s.api.GetUserGroupMembersContext(ctx, group)
	return members, delivery(err)
}

// account asks Slack afresh, so that someone who has become a guest has no
// rights from that moment. Team is the one that their payload named.
func (s *Slack) account(ctx context.Context, team, user string) (Account, error) {
	self, err := s.self(ctx)
	if err != nil {
		return Account{}, err
	}
	info, err := s.api.GetUserInfoContext(ctx, user)
	if code := errorCode(err); code == "user_not_found" || code == "user_not_visible" {
		return Account{Team: team, User: user}, nil
	}
	if err != nil {
		return Account{}, err
	}
	account := accountOf(*info, self.TeamID)
	// On Enterprise Grid it may be another of their workspaces, or the organisation.
	if team != "" && team != self.TeamID && team != self.EnterpriseID && !slices.Contains(info.Enterprise.Teams, team) {
		account.Team, account.Member = team, false
	}
	return account, nil
}

func accountOf(user slack.User, ourTeam string) Account {
	ours := user.TeamID == ourTeam || slices.Contains(user.Enterprise.Teams, ourTeam)
	guest := user.IsRestricted || user.IsUltraRestricted || user.IsStranger
	// Slackbot is the one bot that is not marked as one.
	bot := user.IsBot || user.IsAppUser || user.ID == "USLACKBOT"
	return Account{
		Team: user.TeamID, User: user.ID, Member: ours && !guest && !bot && !user.Deleted,
		Email: user.Profile.Email, Handle: user.Name, DisplayName: user.Profile.DisplayName, RealName: user.RealName,
	}
}

func (s *Slack) self(ctx context.Context) (*slack.AuthTestResponse, error) {
	if known := s.identity.Load(); known != nil {
		return known, nil
	}
	self, err := s.api.AuthTestContext(ctx)
	if err == nil && self.TeamID == "" {
		err = errors.New("Slack named no workspace for the bot token")
	}
	if err != nil {
		return nil, delivery(err)
	}
	s.identity.Store(self)
	return self, nil
}

// permanentCodes blame the place or the message. Any other error, a revoked
// token too, can be put right, and the message is still wanted then.
var permanentCodes = []string{
	"channel_not_found", "not_in_channel", "is_archived", "messages_tab_disabled",
	"ekm_access_denied", "app_access_restricted", "access_denied", "no_permission", "team_access_not_granted",
	"user_not_found", "user_disabled", "cannot_dm_bot", "is_inactive",
	"message_not_found", "cant_update_message", "edit_window_closed", "cannot_reply_to_message",
	"no_text", "invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long", "block_mismatch",
}

func delivery(err error) error {
	if err == nil {
		return nil
	}
	// Slack has a code of this family for each kind of channel that limits posting.
	code := errorCode(err)
	failure := &DeliveryError{Err: err, Permanent: slices.Contains(permanentCodes, code) || strings.HasPrefix(code, "restricted_action")}
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		failure.RetryAfter = limited.RetryAfter
	}
	return failure
}

func errorCode(err error) string {
	refusal, _ := errors.AsType[slack.SlackErrorResponse](err)
	return refusal.Err
}
