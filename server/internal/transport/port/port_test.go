package port

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// renew writes a new self-signed pair, and returns settings that trust only it.
func renew(t *testing.T, settings Settings) *tls.Config {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	rig.Must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	rig.Must(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	rig.Must(t, err)
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	rig.WriteFile(t, settings.TLSCert, string(text))
	rig.WriteFile(t, settings.TLSKey, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})))
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(text)
	return &tls.Config{RootCAs: trusted}
}

func TestOneTLSPortServesBothProtocolsAndARenewedCertificate(t *testing.T) {
	dir := t.TempDir()
	settings := Settings{
		Address: "127.0.0.1:0", TLSCert: filepath.Join(dir, "cert"), TLSKey: filepath.Join(dir, "key"), Log: slog.New(slog.DiscardHandler),
	}
	first := renew(t, settings)
	p, err := Listen(settings)
	rig.Must(t, err)
	rpc := grpc.NewServer()
	grpc_health_v1.RegisterHealthServer(rpc, health.NewServer())
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- p.Serve(ctx, rpc, http.NotFoundHandler(), settings.Log) }()

	// As a browser does, this offers HTTP/2 too.
	answers := func(trust *tls.Config) bool {
		transport := &http.Transport{TLSClientConfig: trust.Clone(), ForceAttemptHTTP2: true}
		defer transport.CloseIdleConnections()
		response, err := (&http.Client{Transport: transport}).Get(p.URL)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusNotFound
	}
	conn, err := grpc.NewClient(strings.TrimPrefix(p.URL, "https://"), grpc.WithTransportCredentials(credentials.NewTLS(first)))
	rig.Must(t, err)
	defer conn.Close()
	if _, err := grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{}); err != nil || !answers(first) {
		t.Fatalf("gRPC: %v; HTTP answers: %t", err, answers(first))
	}

	second := renew(t, settings)
	rig.Eventually(t, "the renewed certificate is served", func() bool { return answers(second) })
	stop()
	rig.Must(t, <-served)
}

func TestAHalfWrittenRenewalKeepsTheEarlierCertificate(t *testing.T) {
	dir := t.TempDir()
	pair := &certificate{certFile: filepath.Join(dir, "cert"), keyFile: filepath.Join(dir, "key"), log: slog.New(slog.DiscardHandler)}
	renew(t, Settings{TLSCert: pair.certFile, TLSKey: pair.keyFile})
	rig.Must(t, pair.load())
	earlier := pair.current
	renew(t, Settings{TLSCert: pair.certFile, TLSKey: filepath.Join(dir, "elsewhere")})
	pair.read = time.Time{}
	if served, err := pair.get(nil); served != earlier || err != nil || !pair.failing {
		t.Errorf("got %p, %v; want %p", served, err, earlier)
	}
}
