package relay

import (
	"bytes"
	"crypto/rand"
	"io"
	"net"
	"sync"
	"testing"
	"time"
)

// echo answers only once the client has stopped sending, so it also proves that a half close gets through.
func echo(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				data, _ := io.ReadAll(conn)
				_, _ = conn.Write(data)
			}()
		}
	}()
	return listener
}

func relayTo(t *testing.T, target net.Listener) string {
	listener, err := Listen(target.Addr().String(), 2*time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

func exchange(address string, data []byte) ([]byte, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if _, err := conn.Write(data); err != nil {
		return nil, err
	}
	if err := conn.(*net.TCPConn).CloseWrite(); err != nil {
		return nil, err
	}
	return io.ReadAll(conn)
}

func TestBytesArriveIntact(t *testing.T) {
	address := relayTo(t, echo(t))
	var clients sync.WaitGroup
	for _, size := range []int{0, 1, 64<<10 + 1, 8 << 20} {
		clients.Go(func() {
			sent := make([]byte, size)
			_, _ = rand.Read(sent)
			got, err := exchange(address, sent)
			if err != nil || !bytes.Equal(got, sent) {
				t.Errorf("sent %d bytes, got %d others back, error %v", size, len(got), err)
			}
		})
	}
	clients.Wait()
}

func TestClientIsDroppedWhenTheTargetIsDown(t *testing.T) {
	target := echo(t)
	address := relayTo(t, target)
	target.Close()
	if got, _ := exchange(address, []byte("hello")); len(got) > 0 {
		t.Errorf("got %q from a closed target", got)
	}
}
