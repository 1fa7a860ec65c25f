package state

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// Credentials are a sandbox's secrets. The keys are elliptic, because RSA keys take a large part of
// a second to make.
type Credentials struct {
	// Token is the administrator's bearer token.
	Token string `json:"token"`
	// Cert is the self-signed serving certificate, and Key its key, in PEM.
	Cert []byte `json:"cert"`
	Key  []byte `json:"key"`
	// SigningKey signs service account tokens.
	SigningKey []byte `json:"signingKey"`
}

func newCredentials() (Credentials, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Credentials{}, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "belay-sandbox"},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(10, 0, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
		IsCA:                  true,
		DNSNames:              []string{"localhost"},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	signingKey, signingErr := keyutil.MakeEllipticPrivateKeyPEM()
	return Credentials{
		Token:      rand.Text(),
		Cert:       pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}),
		Key:        keyPEM,
		SigningKey: signingKey,
	}, errors.Join(certErr, keyErr, signingErr)
}

func (c Credentials) check() error {
	if c.Token == "" {
		return errors.New("it has no token")
	}
	if _, err := tls.X509KeyPair(c.Cert, c.Key); err != nil {
		return err
	}
	_, err := keyutil.ParsePrivateKeyPEM(c.SigningKey)
	return err
}
