package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"goalpost/internal/goal"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/storage/store"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// Rewind stops what the session runs and returns its files, its conversation or both to a checkpoint.
func (s *Session) Rewind(ctx context.Context, params protocol.RewindParams) (preview protocol.RewindPreview, err error) {
	request := rewindRequest{
		undo: params.Undo, number: params.Number, include: params.Include, exclude: params.Exclude, plan: params.Plan,
		files: params.Files || !params.Conversation, conversation: params.Conversation || !params.Files,
	}
	release, err := s.Own()
	if err != nil {
		return preview, err
	}
	defer release()
	if _, err := s.findDestination(request); err != nil {
		return preview, err // a wrong number must not cost the user a running goal
	}

	j := &job{}
	failure := context.Canceled // unless the job gets to run
	err = s.owning(func() error {
		if j.kit, err = s.equip(); err != nil {
			return err
		}
		s.killJobs()
		if s.goalActive() {
			if err := s.apply(goal.Stop{Code: protocol.ReasonStopped}); err != nil {
				return err
			}
		}
		s.launch(j, func(j *job) error {
			j.kit.shell.KillJobs()
			// Once begun, a rewind is finished even if the client has gone.
			preview, failure = s.rewindAlone(context.WithoutCancel(ctx), request)
			return nil
		})
		return nil
	})
	if err != nil {
		return preview, err
	}
	<-j.done
	return preview, failure
}

// rewindAlone rewinds while no goal of another session is at work on the same files.
func (s *Session) rewindAlone(ctx context.Context, request rewindRequest) (protocol.RewindPreview, error) {
	if request.files {
		lock, err := s.host.Home.LockTree(s.Root, "")
		if errors.Is(err, store.ErrLocked) {
			other, _ := s.host.Home.TreeHolder(s.Root)
			err = fmt.Errorf("goal %s is at work on these files: stop it before you rewind", other)
		}
		if err != nil {
			return protocol.RewindPreview{}, err
		}
		defer lock.Release()
	}
	return s.rewind(ctx, request)
}

// rewind is called by a job, while no tool runs.
func (s *Session) rewind(ctx context.Context, request rewindRequest) (protocol.RewindPreview, error) {
	tree, err := s.workspace()
	if err != nil {
		return protocol.RewindPreview{}, err
	}
	s.observing.Lock()
	defer s.observing.Unlock()
	now, err := s.observe(ctx, tree.Scan)
	if err != nil {
		return protocol.RewindPreview{}, err
	}
	present, err := storeAll(ctx, tree, now)
	if err != nil {
		return protocol.RewindPreview{}, err
	}
	to, err := s.findDestination(request)
	if err != nil {
		return protocol.RewindPreview{}, err
	}
	plan := workspace.Plan{Now: present.Joined, Target: cmp.Or(to.Joined, to.Tree)}
	preview := protocol.RewindPreview{Number: to.number, Tree: to.Tree}
	if request.files {
		planned, err := s.planRewind(ctx, present, to)
		if err != nil {
			return preview, err
		}
		if _, shown := planned.choose(nil, nil); request.plan != "" && request.plan != shown.Plan {
			shown.Outdated = true
			return shown, nil
		}
		plan, preview = planned.choose(request.include, request.exclude)
	}
	entry, err := s.beginRewind(tree, present, to, plan, request.conversation)
	if err != nil {
		return preview, err
	}
	if len(plannedPaths(plan)) > 0 {
		if err := tree.Restore(ctx, plan); err != nil {
			return preview, fmt.Errorf("the rewind is unfinished: %w. Rewind again to finish it, or undo it", err)
		}
	}
	if _, err := s.observe(ctx, tree.Snapshot); err != nil {
		return preview, err
	}
	preview.MovedFiles, preview.MovedConversation = request.files, entry.Conversation
	return preview, s.endRewind(entry, preview, request)
}

// beginRewind makes sure that the present state can be returned to.
func (s *Session) beginRewind(
	tree *workspace.Workspace, present stored, to destination, plan workspace.Plan, conversation bool,
) (*rewindEntry, error) {
	if to.unfinished != nil {
		return to.unfinished, nil
	}
	if err := tree.Keep(present.Joined, present.Reserve, present.Tree); err != nil {
		return nil, fmt.Errorf("cannot keep the present files, so nothing was rewound: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := &rewindEntry{
		Number: to.number, Now: plan.Now, Target: plan.Target, Paths: plannedPaths(plan),
		NowTree: present.Tree, NowReserve: present.Reserve, TargetTree: to.Tree, Time: time.Now(),
		Conversation: conversation && !to.stays, From: s.journal.Head(), To: to.head,
	}
	if err := s.record(kindRewind, entry); err != nil {
		return nil, err
	}
	return entry, s.journal.Sync()
}

// endRewind moves the conversation, and lists the state before the rewind as a checkpoint.
func (s *Session) endRewind(entry *rewindEntry, preview protocol.RewindPreview, request rewindRequest) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	turn := s.branch.turns
	if entry.Conversation {
		if err := s.journal.AppendAt(entry.To, kindBranch, nil); err != nil {
			return fmt.Errorf("cannot write the journal: %w", err)
		}
		s.dropWorker()
		if err := s.deriveBranch(); err != nil {
			return err
		}
	}
	title := "Before the rewind to " + describe.RewindTarget(preview)
	if entry.Number == 0 {
		title = "Before the undo"
	}
	s.files.reserve = entry.NowReserve
	point := checkpointEntry{Tree: cmp.Or(entry.NowTree, entry.Now), Turn: turn, Title: title, Before: entry.From}
	if _, err := s.addCheckpoint(point); err != nil {
		return err
	}
	if aside := brief.Rewound(entry.Paths, entry.Conversation, request.files); aside != "" && !request.quiet {
		if err := s.record(kindAside, aside); err != nil {
			return err
		}
	}
	s.publishSession()
	s.say(protocol.ItemNotice, "%s", describe.Rewound(preview))
	tree, err := s.workspace()
	if err != nil {
		return err
	}
	return errors.Join(s.record(kindRewound, nil), s.journal.Sync(), tree.Keep(s.branch.tree))
}
