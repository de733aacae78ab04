package oidc

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/config"
)

// account returns whom the provider granted a token for. One who is in no listed
// group is refused, and loses what their groups gave.
func (l *Logins) account(ctx context.Context, provider *gooidc.Provider, granted *oauth2.Token) (auth.Account, error) {
	raw, _ := granted.Extra("id_token").(string)
	subject, stated, err := l.issuer.verify(ctx, raw, l.settings.ClientID)
	if err != nil {
		return auth.Account{}, err
	}
	account := auth.Account{Issuer: l.issuer.url, Subject: subject, Email: stated.verifiedEmail()}
	groupsClaim := cmp.Or(l.settings.GroupsClaim, "groups")
	groups := stated[groupsClaim]

	// Many providers keep these out of the ID token.
	if (account.Email == "" || len(groups) == 0 && len(l.settings.Groups) > 0) && provider.UserInfoEndpoint() != "" {
		info, err := provider.UserInfo(gooidc.ClientContext(ctx, web), oauth2.StaticTokenSource(granted))
		var more claims
		if err == nil {
			err = info.Claims(&more)
		}
		if err != nil {
			// Not worded as an outage: the code is used up, so polling again cannot help.
			return auth.Account{}, notAllowed("the provider's userinfo could not be read\n\n%s\nRun tfwho login again.", detail(err.Error()))
		}
		if info.Subject == subject {
			account.Email, groups = cmp.Or(account.Email, more.verifiedEmail()), append(groups, more[groupsClaim]...)
		}
	}
	account.Role, account.States = rightsOf(groups, l.settings.Groups)
	if account.Role == pb.Role_ROLE_UNSPECIFIED && len(l.settings.Groups) > 0 {
		if err := l.people.Dismiss(account); err != nil {
			return auth.Account{}, err
		}
		return auth.Account{}, notAllowed("you are in no group that has a role in tfwho\n\nThe provider's %q claim has: %s\n"+
			"Ask to be added to one that the daemon lists under oidc.login.groups.", groupsClaim, detail(fmt.Sprintf("%q", groups)))
	}
	return account, nil
}

func (c claims) verifiedEmail() string {
	if c.one("email_verified") != "true" {
		return ""
	}
	return c.one("email")
}

// rightsOf returns the highest role that groups give and, for an approver, all their states.
func rightsOf(groups []string, known []config.LoginGroup) (role pb.Role, states []string) {
	everywhere := false
	for _, group := range known {
		if !slices.Contains(groups, group.Group) {
			continue
		}
		role = max(role, pb.Role(group.Role))
		if pb.Role(group.Role) == pb.Role_ROLE_APPROVER {
			states, everywhere = append(states, group.States...), everywhere || group.States == nil
		}
	}
	if role != pb.Role_ROLE_APPROVER || everywhere {
		return role, nil
	}
	return role, states
}
