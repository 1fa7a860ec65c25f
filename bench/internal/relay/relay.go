// Package relay puts the latency of a network between two programs on loopback.
package relay

import (
	"bytes"
	"net"
	"sync"
	"time"
)

// inFlight is the most reads that one direction holds. At up to 64 KiB each,
// that is far more than a round trip's worth, so throughput is not limited.
const inFlight = 4096

// Listen forwards each connection made to the returned listener to target, with
// roundTrip added. Closing the listener leaves open connections to end by themselves.
func Listen(target string, roundTrip time.Duration) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(client, target, roundTrip)
		}
	}()
	return listener, nil
}

func serve(client net.Conn, target string, roundTrip time.Duration) {
	defer client.Close()
	time.Sleep(roundTrip) // TCP's own handshake.
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	var both sync.WaitGroup
	both.Go(func() { forward(server.(*net.TCPConn), client, roundTrip/2) })
	both.Go(func() { forward(client.(*net.TCPConn), server, roundTrip/2) })
	both.Wait()
}

type chunk struct {
	data []byte
	due  time.Time
}

// forward delivers each read delay after it arrived, and goes on reading meanwhile.
func forward(to *net.TCPConn, from net.Conn, delay time.Duration) {
	queue := make(chan chunk, inFlight)
	go func() {
		defer close(queue)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			queue <- chunk{bytes.Clone(buffer[:n]), time.Now().Add(delay)}
			if err != nil {
				return
			}
		}
	}()
	for next := range queue {
		time.Sleep(time.Until(next.due))
		if _, err := to.Write(next.data); err != nil {
			from.Close() // Ends the reader, and with it this loop.
		}
	}
	_ = to.CloseWrite() // Fails only if that side has gone.
}
