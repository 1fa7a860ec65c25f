package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// exits STATUS PROGRAM ARGS... runs a program, which must end with exactly that status.
func (s *script) exits(args []string) {
	status := 0
	var exit *exec.ExitError
	if err := s.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		s.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		s.Fatalf("the exit status is %d, want %s", status, args[0])
	}
}

// silent PATTERN checks that the last program printed it to neither stream.
func (s *script) silent(args []string) {
	if found := regexp.MustCompile(args[0]).FindString(s.ReadFile("stdout") + s.ReadFile("stderr")); found != "" {
		s.Fatalf("the output has %q", found)
	}
}

// capture VARIABLE PATTERN keeps the pattern's group from standard output.
func (s *script) capture(args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(s.ReadFile("stdout"))
	if len(match) != 2 {
		s.Fatalf("standard output has no match with one group")
	}
	s.Setenv(args[0], match[1])
}

// swap FILE OLD NEW... replaces text, which must be there. \n and \r stand for line ends.
func (s *script) swap(args []string) {
	text, unescape := s.ReadFile(args[0]), strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace
	for pair := range slices.Chunk(args[1:], 2) {
		if len(pair) != 2 || !strings.Contains(text, unescape(pair[0])) {
			s.Fatalf("%s has no %q, or nothing is given in its place", args[0], pair[0])
		}
		text = strings.ReplaceAll(text, unescape(pair[0]), unescape(pair[1]))
	}
	s.Check(os.WriteFile(s.MkAbs(args[0]), []byte(text), 0o600))
}

// encode FILE utf-8|utf-16le|utf-16be rewrites a file as Windows tools do, with a byte order mark and CRLF.
func (s *script) encode(args []string) {
	to, known := map[string]encoding.Encoding{
		"utf-8":    unicode.UTF8BOM,
		"utf-16le": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"utf-16be": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}[args[1]]
	if !known {
		s.Fatalf("unknown encoding %s", args[1])
	}
	text, err := to.NewEncoder().String(strings.ReplaceAll(s.ReadFile(args[0]), "\n", "\r\n"))
	s.Check(err)
	s.Check(os.WriteFile(s.MkAbs(args[0]), []byte(text), 0o600))
}

// mode FILE OCTAL checks a file's permissions, on a system that has them.
func (s *script) mode(args []string) {
	info, err := os.Stat(s.MkAbs(args[0]))
	s.Check(err)
	if got := fmt.Sprintf("%04o", info.Mode().Perm()); got != args[1] && runtime.GOOS != "windows" {
		s.Fatalf("%s has mode %s, want %s", args[0], got, args[1])
	}
}
