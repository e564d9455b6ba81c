package action

import (
	"bufio"
	"errors"
	"net"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

func TestOnlyAnActionThatADyingOwnerNeverReadIsTriedAgain(t *testing.T) {
	for _, readsAll := range []bool{false, true} {
		listener, err := net.Listen("unix", "") // the kernel picks a name
		expect.OK(t, err)
		go func() {
			defer listener.Close()
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			defer conn.Close()
			if readsAll {
				_, _ = bufio.NewReader(conn).ReadString('}')
			} else {
				_, _ = conn.Read(make([]byte, 1))
			}
		}()
		err = forward(t.Context(), store.Owner{Address: listener.Addr().String()}, "pause", "s", protocol.None{}, new(protocol.None))
		if err == nil || errors.Is(err, errNotThere) == readsAll {
			t.Errorf("read all: %t, error: %v", readsAll, err)
		}
	}
}
