package auth

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/store"
)

// tokenPrefix lets secret scanners and people recognise a token.
const tokenPrefix = "tfwho_"

// TokenHash stands for a token wherever one is kept. A token is 128 random
// bits or more, so a fast hash is enough.
type TokenHash string

// token is what is known of one. Its JSON names are stored format.
type token struct {
	Person  string    `json:"person"`
	Created time.Time `json:"created"`
	// InDataFolder marks the one that the daemon wrote to admin.token.
	InDataFolder bool `json:"inDataFolder,omitempty"`
	// Session is set on a browser's token.
	Session *session `json:"session,omitempty"`
	// Expires is zero for a token that never does.
	Expires time.Time `json:"expires,omitzero"`
	// Login or Job is the provider's name for whoever signed in.
	Login string `json:"login,omitempty"`
	Job   string `json:"job,omitempty"`
	// Origin is the first of the tokens that this one replaced at a sign-in.
	Origin TokenHash `json:"origin,omitempty"`
}

// keptExpired is how long an expired token can still report on its runs.
const keptExpired = 7 * 24 * time.Hour

func (t token) expired(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.Expires) }

func (t token) spent(now time.Time) bool { return t.expired(now.Add(-keptExpired)) }

var tokenTable = store.JSONTable[token]("tokens")

func hashOf(secret string) TokenHash {
	sum := sha256.Sum256([]byte(secret))
	return TokenHash(hex.EncodeToString(sum[:]))
}

func (d *Directory) loadTokens(tx *store.Tx) error {
	tokens, err := tokenTable.All(tx)
	for hash, record := range tokens {
		d.tokens[TokenHash(hash)] = record
	}
	return err
}

// CreateToken makes a token, and makes or changes its person as asked.
func (d *Directory) CreateToken(caller Caller, request *pb.CreateTokenRequest) (secret string, person Person, err error) {
	name, err := administered(caller, request.GetPerson())
	if err != nil {
		return "", Person{}, err
	}
	var edit Edit
	if request.GetRole() != pb.Role_ROLE_UNSPECIFIED {
		edit.Role = &request.Role
	}
	if len(request.GetWho()) > 0 {
		edit.Who = &request.Who
	}
	record := token{Person: name}
	if request.GetLifetime() != nil {
		record.Expires = time.Now().Add(request.GetLifetime().AsDuration())
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if current := d.people[name].at(time.Now()); current.EndedRole != pb.Role_ROLE_UNSPECIFIED && edit.Role == nil {
		return "", Person{}, badInput(fmt.Errorf("%s's role has ended, so a token would not work\n\nGive them one with --role.", name))
	}
	secret, err = d.mint(record, func(_ string, keep func(*store.Tx) error) error {
		return d.apply(caller, name, edit, func(tx *store.Tx) error {
			return cmp.Or(keep(tx), tx.Append(caller.event(pb.EventKind_EVENT_KIND_TOKEN_CREATED, "Made a token for "+name+".")))
		})
	})
	return secret, d.people[name], err
}

// ReplaceAdminToken makes a token for the first admin, hands it to save, and
// ends the one that an earlier call made.
func (d *Directory) ReplaceAdminToken(save func(secret string) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, err := d.mint(token{Person: FirstAdmin, InDataFolder: true}, func(secret string, keep func(*store.Tx) error) error {
		return d.commit(func(old token) bool { return old.InDataFolder }, func(tx *store.Tx) error {
			if err := cmp.Or(keep(tx), save(secret)); err != nil {
				return err
			}
			return tx.Append(Caller{}.event(pb.EventKind_EVENT_KIND_TOKEN_CREATED, "Wrote a token for "+FirstAdmin+" to the data folder."))
		})
	})
	return err
}

// HasTokens reports whether any token exists.
func (d *Directory) HasTokens() bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return len(d.tokens) > 0
}

// mint makes a token, which is good once transact has run keep in a transaction
// and committed that. The caller holds d.mu.
func (d *Directory) mint(record token, transact func(secret string, keep func(*store.Tx) error) error) (string, error) {
	secret := tokenPrefix + rand.Text()
	record.Created = time.Now()
	if err := transact(secret, func(tx *store.Tx) error { return tokenTable.Put(tx, string(hashOf(secret)), record) }); err != nil {
		return "", err
	}
	d.tokens[hashOf(secret)] = record
	return secret, nil
}

// commit drops the outdated and spent tokens and calls write, in one transaction. The
// caller holds d.mu.
func (d *Directory) commit(outdated func(token) bool, write func(*store.Tx) error) error {
	var ended []TokenHash
	now := time.Now()
	for hash, old := range d.tokens {
		if outdated(old) || old.spent(now) {
			ended = append(ended, hash)
		}
	}
	return d.end(ended, write)
}

// end drops tokens and calls write, in one transaction, and then tells their
// streams. The caller holds d.mu.
func (d *Directory) end(ended []TokenHash, write func(*store.Tx) error) error {
	err := d.store.Update(func(tx *store.Tx) error {
		for _, hash := range ended {
			if err := tokenTable.Delete(tx, string(hash)); err != nil {
				return err
			}
		}
		return write(tx)
	})
	if err != nil || len(ended) == 0 {
		return err
	}
	for _, hash := range ended {
		delete(d.tokens, hash)
	}
	for s := range d.streams {
		d.tellIfEnded(s)
	}
	return nil
}
