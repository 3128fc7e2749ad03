import json from '../../../config/router.json' with { type: 'json' };

/** The router.json that ships with Turnout, as it is written. It applies wherever the user has none. */
export const SHIPPED_SPEC: unknown = json;
