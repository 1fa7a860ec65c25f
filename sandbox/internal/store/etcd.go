// Package store runs etcd inside the process. It has no socket: its clients connect through memory.
package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc/test/bufconn"
)

// Store is an etcd that is starting or running.
type Store struct {
	listener *bufconn.Listener
	started  chan struct{}
	etcd     *embed.Etcd
	// life ends, with the cause, when etcd fails.
	life context.Context
}

// Start starts etcd in the background, so that the API server can be put together meanwhile.
// A durable store syncs each write to disk before it acknowledges it.
func Start(dir string, durable bool) *Store {
	life, end := context.WithCancelCause(context.Background())
	s := &Store{listener: bufconn.Listen(64 << 10), started: make(chan struct{}), life: life}
	fail := func(err error) { end(fmt.Errorf("etcd cannot use %s, which may be damaged or full: %w", dir, err)) }
	go func() {
		if err := s.start(dir, durable, fail); err != nil {
			fail(err)
			return
		}
		close(s.started)
	}()
	return s
}

// onFatal takes the place of the panic or exit with which etcd reports a damaged database or a failed
// write, so that the sandbox can say so and clean up.
type onFatal func(error)

func (fail onFatal) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	err := errors.New(entry.Message)
	for _, field := range fields {
		if cause, ok := field.Interface.(error); ok {
			err = fmt.Errorf("%w: %w", err, cause)
		}
	}
	fail(err)
	select {} // etcd does not expect this call to return.
}

func (s *Store) start(dir string, durable bool, fail onFatal) (err error) {
	// Two log segments are allocated in advance, and the default is 64 MB each.
	wal.SegmentSizeBytes = 8 << 20

	config := embed.NewConfig()
	config.Dir = dir
	config.UnsafeNoFsync = !durable
	config.ListenClientUrls, config.ListenPeerUrls = nil, nil
	// A lone member still waits out an election timeout before it leads.
	config.TickMs, config.ElectionMs = 10, 50
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop().WithOptions(zap.WithPanicHook(fail), zap.WithFatalHook(fail)))
	if s.etcd, err = embed.StartEtcd(config); err != nil {
		return err
	}
	select {
	case <-s.etcd.Server.ReadyNotify():
	case <-s.etcd.Server.StopNotify():
		return errors.New("it stopped before it was ready")
	}
	server := v3rpc.Server(s.etcd.Server, nil, nil)
	go server.Serve(s.listener) //nolint:errcheck // A listener in memory cannot fail.
	return nil
}

// Failure blocks until etcd fails, and returns why.
func (s *Store) Failure() error {
	<-s.life.Done()
	return context.Cause(s.life)
}

// Dial connects to etcd, whatever the address.
func (s *Store) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	return s.listener.DialContext(ctx)
}

// Put stores a value.
func (s *Store) Put(ctx context.Context, key string, value []byte) error {
	_, err := s.etcd.Server.Put(ctx, &etcdserverpb.PutRequest{Key: []byte(key), Value: value})
	return err
}

// Revisions maps the rest of each key under prefix to the revision of its last write, which Kubernetes
// shows as resourceVersion.
func (s *Store) Revisions(ctx context.Context, prefix string) (map[string]string, error) {
	response, err := s.etcd.Server.Range(ctx, &etcdserverpb.RangeRequest{
		Key: []byte(prefix), RangeEnd: []byte(clientv3.GetPrefixRangeEnd(prefix)), KeysOnly: true, Serializable: true,
	})
	if err != nil {
		return nil, err
	}
	revisions := make(map[string]string, len(response.Kvs))
	for _, entry := range response.Kvs {
		revisions[string(entry.Key[len(prefix):])] = strconv.FormatInt(entry.ModRevision, 10)
	}
	return revisions, nil
}

// Stop stops etcd without waiting for its clients. No file is written after it returns.
func (s *Store) Stop() {
	stopped := make(chan struct{})
	go func() {
		<-s.started
		s.etcd.Server.HardStop()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-s.life.Done():
	}
}
