import type { VNode } from 'preact';
import type { Rule } from '../../../../libs/config/schemas/profiles.ts';
import { Field } from '../forms/field.tsx';
import { Fields } from '../forms/fields.tsx';
import { Group } from '../forms/group.tsx';
import { SCHEMAS } from '../forms/schemas.ts';
import { useRows } from '../forms/use-rows.ts';
import { IconButton } from '../ui/icon-button.tsx';
import { CONDITIONS, conditionsInWords } from './words.ts';

interface Props {
  rules?: Rule[];
  /** To suggest. */
  routes: readonly string[];
  onChange(rules: Rule[]): void;
}

const isAlways = ({ when }: Rule): boolean => Object.keys(when).length === 0;

export function Rules({ rules = [], routes, onChange }: Props): VNode {
  const { rows, add } = useRows(rules, onChange);
  // A rule after one that always matches would never be tried.
  const catchAll = rules.findIndex(isAlways);
  return (
    <>
      {rows.map(({ key, value, added, set, remove, move }, at) => (
        <fieldset key={key} class="rule" aria-label={`Rule ${at + 1}`}>
          <Fields schema={SCHEMAS.rule} value={value} onChange={set}>
            <Field path="name" label={`Rule ${at + 1}`} help="" />
            <Field path="route" label="Route" help="" suggestions={routes} />
            <div class="tools">
              <IconButton icon="up" label="Move up" disabled={at === 0} onClick={() => move(-1)} />
              <IconButton icon="down" label="Move down" disabled={at === rows.length - 1} onClick={() => move(1)} />
              <IconButton icon="close" label="Remove the rule" onClick={remove} />
            </div>
            <Group title={isAlways(value) ? 'No conditions' : conditionsInWords(value.when)} open={added}>
              {Object.entries(CONDITIONS).map(([name, label]) => (
                <Field key={name} path={`when.${name}`} label={label} help="" placeholder="any" />
              ))}
            </Group>
          </Fields>
        </fieldset>
      ))}
      <div>
        <button
          type="button"
          onClick={() => add({ name: '', when: {}, route: 'local' }, catchAll < 0 ? undefined : catchAll)}
        >
          Add a rule
        </button>
      </div>
    </>
  );
}
