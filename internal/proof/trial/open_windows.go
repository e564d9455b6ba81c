package trial

const plainOnly = 0
