import * as workflow from '@temporalio/workflow';

const { charge, debit } = workflow.proxyActivities({ startToCloseTimeout: '1m' });
const { note } = workflow.proxyLocalActivities({ startToCloseTimeout: '1m' });

export async function runOrder(edit) {
  let signals = 0;
  workflow.setHandler(workflow.defineSignal('go'), () => {
    signals++;
  });
  if (edit === 'throws') throw new TypeError('hunter2');
  if (edit === 'timerFirst' || (edit === 'patched' && workflow.patched('wait'))) await workflow.sleep(1);
  await note();
  await (edit === 'renamed' ? debit : charge)(edit === 'argument' ? 2 : 1);

  if (edit === 'returnsEarly') return;
  if (edit === 'failsEarly') throw workflow.ApplicationFailure.nonRetryable('hunter2');
  if (edit === 'addedToQuietTask') await workflow.sleep('1 day');
  if (edit === 'localAtEnd') await note();
  await workflow.condition(() => signals >= 1);

  if (edit === 'lastReplaced') void charge(1);
  else if (edit !== 'lastRemoved') void workflow.sleep('30 days');
  if (edit === 'addedAfterLast') void workflow.sleep('1 day');
  await workflow.condition(() => signals >= 2);

  if (edit === 'closingTask') await workflow.sleep('1 day');
}
