import io.temporal.activity.ActivityOptions;
import io.temporal.activity.DynamicActivity;
import io.temporal.activity.LocalActivityOptions;
import io.temporal.client.WorkflowClient;
import io.temporal.common.VersioningBehavior;
import io.temporal.common.WorkerDeploymentVersion;
import io.temporal.failure.ApplicationFailure;
import io.temporal.serviceclient.WorkflowServiceStubs;
import io.temporal.serviceclient.WorkflowServiceStubsOptions;
import io.temporal.worker.WorkerDeploymentOptions;
import io.temporal.worker.WorkerFactory;
import io.temporal.worker.WorkerOptions;
import io.temporal.workflow.SignalMethod;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import io.temporal.workflow.WorkflowVersioningBehavior;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;

/** The Java test worker. See ../README.md. */
public final class OrderWorker {
  private static final boolean EDITED = System.getenv("EDITED") != null;
  private static final Duration MINUTE = Duration.ofMinutes(1);
  private static final Duration DAY = Duration.ofDays(1);

  @WorkflowInterface
  public interface Order {
    @WorkflowMethod(name = "order")
    void run();

    @SignalMethod
    void go();
  }

  @WorkflowInterface
  public interface Legacy {
    @WorkflowMethod(name = "legacy")
    void run();
  }

  public static final class LegacyImpl implements Legacy {
    @Override
    @WorkflowVersioningBehavior(VersioningBehavior.AUTO_UPGRADE)
    public void run() {
      new OrderImpl().run();
    }
  }

  public static final class OrderImpl implements Order {
    private int signals;

    @Override
    public void go() {
      signals++;
    }

    @Override
    @WorkflowVersioningBehavior(VersioningBehavior.AUTO_UPGRADE)
    public void run() {
      String edit = EDITED ? Workflow.getInfo().getWorkflowId().split("/")[0] : "same";
      var remote = Workflow.newUntypedActivityStub(ActivityOptions.newBuilder().setStartToCloseTimeout(MINUTE).build());
      var local =
          Workflow.newUntypedLocalActivityStub(LocalActivityOptions.newBuilder().setStartToCloseTimeout(MINUTE).build());
      if (edit.equals("throws")) throw new IllegalStateException("hunter2");
      boolean patched = edit.equals("patched") && Workflow.getVersion("wait", Workflow.DEFAULT_VERSION, 1) == 1;
      if (edit.equals("timerFirst") || patched) Workflow.sleep(1);
      local.execute("note", Void.class);
      remote.execute(edit.equals("renamed") ? "debit" : "charge", Void.class, edit.equals("argument") ? 2 : 1);

      if (edit.equals("returnsEarly")) return;
      if (edit.equals("failsEarly")) throw ApplicationFailure.newFailure("hunter2", "Early");
      if (edit.equals("addedToQuietTask")) Workflow.sleep(DAY);
      if (edit.equals("localAtEnd")) local.execute("note", Void.class);
      Workflow.await(() -> signals >= 1);

      if (edit.equals("lastReplaced")) remote.executeAsync("charge", Void.class, 1);
      else if (!edit.equals("lastRemoved")) Workflow.newTimer(DAY.multipliedBy(30));
      if (edit.equals("addedAfterLast")) Workflow.newTimer(DAY);
      Workflow.await(() -> signals >= 2);

      if (edit.equals("closingTask")) Workflow.sleep(DAY);
    }
  }

  private static Object mark() {
    try {
      Files.writeString(Path.of(System.getenv("MARKS")), "ran\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      return null;
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  public static void main(String[] args) {
    var target = WorkflowServiceStubsOptions.newBuilder().setTarget(System.getenv("TEMPORAL_ADDRESS")).build();
    var stubs = WorkflowServiceStubs.newConnectedServiceStubs(target, MINUTE);
    var factory = WorkerFactory.newInstance(WorkflowClient.newInstance(stubs));
    var version =
        new WorkerDeploymentVersion(System.getenv("TEMPORAL_DEPLOYMENT_NAME"), System.getenv("TEMPORAL_WORKER_BUILD_ID"));
    var deployment =
        WorkerDeploymentOptions.newBuilder()
            .setUseVersioning(true)
            .setVersion(version)
            .setDefaultVersioningBehavior(VersioningBehavior.PINNED)
            .build();
    var options = WorkerOptions.newBuilder().setDeploymentOptions(deployment).build();
    var worker = factory.newWorker(System.getenv("TEMPORAL_TASK_QUEUE"), options);
    worker.registerWorkflowImplementationTypes(OrderImpl.class);
    if (!EDITED) worker.registerWorkflowImplementationTypes(LegacyImpl.class);
    worker.registerActivitiesImplementations((DynamicActivity) input -> mark());
    factory.start();
  }
}
