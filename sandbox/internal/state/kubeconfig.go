package state

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// entryName names the cluster, the user and the context, and is how a sandbox knows its own kubeconfig.
const entryName = "belay-sandbox"

// Kubeconfig is a path that the sandbox may write its kubeconfig to.
type Kubeconfig struct {
	// Path is absolute.
	Path    string
	written []byte
}

// ClaimKubeconfig clears the way for a kubeconfig, so that the file's appearance means readiness.
// It removes an empty file or an earlier sandbox's kubeconfig, and refuses anything else.
func ClaimKubeconfig(path string) (*Kubeconfig, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	case err != nil:
	case info.Mode().IsRegular() && (info.Size() == 0 || isSandboxKubeconfig(path)):
		err = os.Remove(path)
	default:
		return nil, fmt.Errorf("%s exists and is not a sandbox's kubeconfig: pass another path to --write-kubeconfig", path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the kubeconfig: %w", err)
	}
	return &Kubeconfig{Path: path}, nil
}

func isSandboxKubeconfig(path string) bool {
	config, err := clientcmd.LoadFromFile(path)
	return err == nil && len(config.Clusters) == 1 && len(config.AuthInfos) == 1 && len(config.Contexts) == 1 &&
		config.Clusters[entryName] != nil && config.AuthInfos[entryName] != nil
}

// Write makes the file appear, whole and private.
func (k *Kubeconfig) Write(server string, credentials Credentials) error {
	data, err := clientcmd.Write(api.Config{
		CurrentContext: entryName,
		Clusters:       map[string]*api.Cluster{entryName: {Server: server, CertificateAuthorityData: credentials.Cert}},
		AuthInfos:      map[string]*api.AuthInfo{entryName: {Token: credentials.Token}},
		Contexts:       map[string]*api.Context{entryName: {Cluster: entryName, AuthInfo: entryName}},
	})
	if err != nil {
		return err
	}
	if err := writeAtomically(k.Path, data); err != nil {
		return fmt.Errorf("cannot write the kubeconfig: %w", err)
	}
	k.written = data
	return nil
}

// Remove deletes the file, unless someone has changed it since Write.
func (k *Kubeconfig) Remove() {
	if data, err := os.ReadFile(k.Path); err == nil && k.written != nil && bytes.Equal(data, k.written) {
		_ = os.Remove(k.Path) // Its credentials are void, so a file that stays does no harm.
	}
}
