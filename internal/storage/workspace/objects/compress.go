package objects

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zlib"
)

// A zlib writer holds large tables, so it is reused. The levels are valid.
var (
	compressors = sync.Pool{New: func() any { z, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed); return z }}
	framers     = sync.Pool{New: func() any { z, _ := zlib.NewWriterLevel(nil, zlib.NoCompression); return z }}
)

// deflate writes to out, as one zlib stream, what fill writes.
func deflate(out io.Writer, shrink bool, fill func(io.Writer) error) error {
	pool := &framers
	if shrink {
		pool = &compressors
	}
	z := pool.Get().(*zlib.Writer)
	defer pool.Put(z)
	z.Reset(out)
	return errors.Join(fill(z), z.Close())
}

// Compress replaces the raw packs that were written before a time. It takes its own locks, and
// shuts others out only to delete. If it is cut short, the next call goes on from the last pack.
func (s *Store) Compress(ctx context.Context, before time.Time) error {
	for {
		copied, err := s.copyRawPack(ctx, before)
		if err != nil || !copied {
			return err
		}
		if err := s.removeCopiedPacks(ctx); err != nil {
			return err
		}
	}
}

func (s *Store) copyRawPack(ctx context.Context, before time.Time) (found bool, err error) {
	release, err := s.Share(ctx)
	if err != nil {
		return false, err
	}
	defer release()
	for _, p := range s.packs.Load().whole {
		if !p.raw() {
			continue
		}
		info, err := os.Stat(p.base + ".pack")
		if err != nil {
			return false, err
		}
		if info.ModTime().Before(before) {
			out := &packWriter{store: s}
			defer out.abandon()
			if err := p.copyTo(ctx, out, s.onlyRaw(p)); err != nil {
				return false, err
			}
			return true, out.finish()
		}
	}
	return false, nil
}

// removeCopiedPacks looks for the copies again, since a sweep may have come between.
func (s *Store) removeCopiedPacks(ctx context.Context) error {
	release, err := s.Own(ctx)
	if err != nil {
		return err
	}
	defer release()
	for _, p := range s.packs.Load().whole {
		if p.raw() && len(s.onlyRaw(p)) == 0 {
			err = errors.Join(err, os.Remove(p.base+".idx"))
		}
	}
	return errors.Join(err, s.removeUnindexedPacks(), s.findPacks())
}

// onlyRaw lists the objects of a pack that no compressed pack holds.
func (s *Store) onlyRaw(p *pack) []span {
	compressed := slices.DeleteFunc(slices.Clone(s.packs.Load().whole), (*pack).raw)
	return slices.DeleteFunc(p.spans(), func(sp span) bool {
		return slices.ContainsFunc(compressed, func(other *pack) bool { return other.find(sp.id) != 0 })
	})
}

// copyTo adds some of a pack's objects to a compressed one.
func (p *pack) copyTo(ctx context.Context, out *packWriter, spans []span) error {
	file, err := os.Open(p.base + ".pack")
	if err != nil {
		return err
	}
	defer file.Close()
	for _, sp := range spans {
		entry := func() io.ReadSeeker { return io.NewSectionReader(file, sp.offset, sp.size) }
		err := out.add(func() (ID, error) {
			if start := out.size; p.raw() {
				if compressEntry(out, entry()) == nil {
					return sp.id, nil
				}
				// One damaged object must not hold up the rest, so it goes as it is.
				if err := out.cutTo(start); err != nil {
					return ID{}, err
				}
			}
			return sp.id, copyN(out, entry(), sp.size)
		})
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func compressEntry(out io.Writer, entry io.ReadSeeker) error {
	o, err := openEntry(entry)
	if err != nil {
		return err
	}
	defer o.Close()
	_, _ = out.Write(entryHeader(o.kind, o.size)) // errors are sticky
	return deflate(out, true, func(z io.Writer) error { return copyN(z, o, o.size) })
}
