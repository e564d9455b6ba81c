// A Vitest reporter that adds the compared values to each error, before the JSON reporter reads it. Vitest's own messages cut them short.
import log from './log.cjs';

function complete(task) {
  for (const error of task.result?.errors || []) {
    if (error.message?.includes('…') || /\[(Object|Array)|Array\(\d+\)/.test(error.message)) error.stack = log.trace(error);
  }
  task.tasks?.forEach(complete);
}

export default class {
  onInit(vitest) {
    this.vitest = vitest;
  }

  onTaskUpdate(packs) {
    for (const [id] of packs) complete(this.vitest.state.idMap.get(id) || {});
  }
}
