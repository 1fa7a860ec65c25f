// Package state owns the sandbox's files: its data folder, its credentials and the kubeconfig.
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
)

const (
	formatVersion = 1
	recordName    = "belay-sandbox.json"
	lockName      = "belay-sandbox.lock"
)

// record is what must stay the same across restarts for a client to carry on.
type record struct {
	FormatVersion int         `json:"formatVersion"`
	KubeVersion   string      `json:"kubeVersion"`
	Port          int         `json:"port"`
	Credentials   Credentials `json:"credentials"`
}

// Dir is a data folder, locked by this process.
type Dir struct {
	path   string
	lock   *fileutil.LockedFile
	record record
}

// Open locks the folder and reads it, or sets it up if it is new or empty.
func Open(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	if err := refuseForeign(path); err != nil {
		return nil, err
	}
	lock, err := fileutil.TryLockFile(filepath.Join(path, lockName), os.O_WRONLY|os.O_CREATE, 0o600)
	if errors.Is(err, fileutil.ErrLocked) {
		return nil, fmt.Errorf("%s is in use by another sandbox: stop that one, or pass another --data-dir", path)
	} else if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	}
	dir := &Dir{path: path, lock: lock}
	if err := dir.load(); err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

func refuseForeign(path string) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return fmt.Errorf("cannot read the data folder: %w", err)
	}
	foreign := ""
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == recordName:
			return nil
		case !strings.HasPrefix(name, "belay-sandbox.") && name != "lost+found":
			foreign = name
		}
	}
	if foreign != "" {
		return fmt.Errorf("%s holds %q and is no sandbox's data folder: pass a new or empty --data-dir", path, foreign)
	}
	return nil
}

func (d *Dir) load() error {
	file := filepath.Join(d.path, recordName)
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		d.record.FormatVersion = formatVersion
		d.record.Credentials, err = newCredentials()
		return err
	} else if err != nil {
		return err
	}
	err = json.Unmarshal(data, &d.record)
	if d.record.FormatVersion > formatVersion {
		return fmt.Errorf("%s has format %d and this program reads format %d: use a newer belay-sandbox, or another --data-dir",
			d.path, d.record.FormatVersion, formatVersion)
	}
	if err == nil {
		err = d.record.Credentials.check()
	}
	if err != nil {
		return fmt.Errorf("%s is damaged (%w): restore it, or pass another --data-dir", file, err)
	}
	return nil
}

// Credentials returns the folder's secrets.
func (d *Dir) Credentials() Credentials { return d.record.Credentials }

// KubeVersion returns the release that the folder last ran as, or "" if it is new.
func (d *Dir) KubeVersion() string { return d.record.KubeVersion }

// Etcd returns the folder that etcd may use.
func (d *Dir) Etcd() string { return filepath.Join(d.path, "etcd") }

// Listen opens the folder's last port on 127.0.0.1, or a free one if that is taken.
func (d *Dir) Listen() (net.Listener, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(d.record.Port))
	if err != nil {
		listener, err = net.Listen("tcp4", "127.0.0.1:0")
	}
	if err != nil {
		return nil, err
	}
	d.record.Port = listener.Addr().(*net.TCPAddr).Port
	return listener, nil
}

// Save records the credentials, the port and the release for the next start.
func (d *Dir) Save(kubeVersion string) error {
	d.record.KubeVersion = kubeVersion
	data, err := json.MarshalIndent(d.record, "", "  ")
	if err != nil {
		return err
	}
	return writeAtomically(filepath.Join(d.path, recordName), data)
}

// Close releases the folder.
func (d *Dir) Close() { d.lock.Close() }

// writeAtomically makes a file of mode 0600 that is never seen half written.
func writeAtomically(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
