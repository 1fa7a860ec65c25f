// Package store runs etcd inside the process. It has no socket: its clients connect through memory.
package store

import (
	"context"
	"fmt"
	"net"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap"
	"google.golang.org/grpc/test/bufconn"
)

// Store is an etcd that is starting or running.
type Store struct {
	listener *bufconn.Listener
	started  chan struct{}
	etcd     *embed.Etcd
	err      error
}

// Start starts etcd in the background, so that the API server can be put together meanwhile.
// A durable store syncs each write to disk before it acknowledges it.
func Start(dir string, durable bool) *Store {
	s := &Store{listener: bufconn.Listen(64 << 10), started: make(chan struct{})}
	go func() {
		defer close(s.started)
		if err := s.start(dir, durable); err != nil {
			s.err = fmt.Errorf("cannot start etcd in %s: %w", dir, err)
		}
	}()
	return s
}

func (s *Store) start(dir string, durable bool) (err error) {
	// etcd reports a damaged database by panicking.
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("%v", reason)
		}
	}()
	// Two log segments are allocated in advance, and the default is 64 MB each.
	wal.SegmentSizeBytes = 8 << 20

	config := embed.NewConfig()
	config.Dir = dir
	config.UnsafeNoFsync = !durable
	config.ListenClientUrls, config.ListenPeerUrls = nil, nil
	// A lone member still waits out an election timeout before it leads.
	config.TickMs, config.ElectionMs = 10, 50
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	if s.etcd, err = embed.StartEtcd(config); err != nil {
		return err
	}
	select {
	case <-s.etcd.Server.ReadyNotify():
	case <-s.etcd.Server.StopNotify():
		return fmt.Errorf("it stopped before it was ready")
	}
	server := v3rpc.Server(s.etcd.Server, nil, nil)
	go server.Serve(s.listener) //nolint:errcheck // A listener in memory cannot fail.
	return nil
}

// Wait returns once etcd serves, or has failed to start.
func (s *Store) Wait() error {
	<-s.started
	return s.err
}

// Dial connects to etcd, whatever the address.
func (s *Store) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	return s.listener.DialContext(ctx)
}

// Put stores a value and returns the revision of that write.
func (s *Store) Put(ctx context.Context, key string, value []byte) (int64, error) {
	response, err := s.etcd.Server.Put(ctx, &etcdserverpb.PutRequest{Key: []byte(key), Value: value})
	if err != nil {
		return 0, err
	}
	return response.Header.Revision, nil
}

// Stop stops etcd without waiting for its clients. No file is written after it returns.
func (s *Store) Stop() {
	if s.Wait() == nil {
		s.etcd.Server.HardStop()
	}
}
