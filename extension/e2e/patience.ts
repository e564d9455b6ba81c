/** How long any one wait may take. It is only reached when a test fails, so it allows for a very busy machine. */
export const patienceMs = 1000 * Number(process.env.GOALPOST_PATIENCE_SECONDS ?? 120);
