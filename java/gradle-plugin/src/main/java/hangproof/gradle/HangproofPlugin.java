package hangproof.gradle;

import org.gradle.api.InvalidUserDataException;
import org.gradle.api.Plugin;
import org.gradle.api.Project;
import org.gradle.api.Task;
import org.gradle.api.file.Directory;
import org.gradle.api.provider.Provider;
import org.gradle.api.tasks.JavaExec;
import org.gradle.api.tasks.SourceSet;
import org.gradle.api.tasks.SourceSetContainer;
import org.gradle.api.tasks.testing.Test;

/** Gives the agent to every {@code Test} and {@code JavaExec} task, and adds the task {@code hangproofScan}. */
public final class HangproofPlugin implements Plugin<Project> {
    private static final String NAME = "hangproof";

    @Override
    public void apply(Project project) {
        HangproofSettings settings = project.getExtensions().create(NAME, HangproofSettings.class);
        settings.getEnabled().convention(true);
        settings.getExecutable().convention(NAME);

        project.getTasks().withType(Test.class).configureEach(
                task -> task.getJvmArgumentProviders().add(agentArgument(project, task, settings)));
        project.getTasks().withType(JavaExec.class).configureEach(
                task -> task.getJvmArgumentProviders().add(agentArgument(project, task, settings)));
        project.getPluginManager().withPlugin("java", java -> addScan(project, settings));
    }

    private static AgentArgument agentArgument(Project project, Task task, HangproofSettings shared) {
        HangproofSettings own = task.getExtensions().create(NAME, HangproofSettings.class);
        own.getEnabled().convention(shared.getEnabled());
        own.getExecutable().convention(shared.getExecutable());
        own.getAfter().convention(shared.getAfter());
        own.getBlockedAfter().convention(shared.getBlockedAfter());
        own.getOnHang().convention(shared.getOnHang());
        own.getHang().convention(shared.getHang());
        own.getGrace().convention(shared.getGrace());
        own.getPause().convention(shared.getPause());
        own.getHold().convention(shared.getHold());
        own.getIgnore().convention(shared.getIgnore());
        own.getInstrument().convention(shared.getInstrument());
        own.getReport().convention(shared.getReport());
        own.getSave().convention(shared.getSave());
        own.getRedact().convention(shared.getRedact());

        Provider<Boolean> override = project.getProviders().gradleProperty(NAME).map(HangproofPlugin::parseSwitch);
        AgentArgument argument = project.getObjects().newInstance(AgentArgument.class);
        argument.getEnabled().set(override.orElse(own.getEnabled()));
        argument.getExecutable().configure(project, own.getExecutable());
        argument.takeOptions(own);
        return argument;
    }

    private static boolean parseSwitch(String value) {
        switch (value) {
            case "":
            case "true":
                return true;
            case "false":
                return false;
            default:
                throw new InvalidUserDataException("hangproof: -Phangproof cannot be '" + value
                        + "'; use true or false, and put options in the hangproof block");
        }
    }

    private static void addScan(Project project, HangproofSettings settings) {
        project.getTasks().register("hangproofScan", HangproofScan.class, scan -> {
            SourceSet main = project.getExtensions().getByType(SourceSetContainer.class).getByName("main");
            Provider<Directory> reports = project.getLayout().getBuildDirectory().dir("reports/hangproof");
            scan.setGroup("verification");
            scan.setDescription("Judges every loop of the main classes, without running them.");
            scan.getExecutable().configure(project, settings.getExecutable());
            scan.getClasses().from(main.getOutput().getClassesDirs());
            scan.getSources().from(main.getAllSource().getSourceDirectories());
            scan.getAll().convention(false);
            scan.getReport().convention(reports.map(folder -> folder.file("scan.jsonl")));
            scan.getSarif().convention(reports.map(folder -> folder.file("scan.sarif")));
            // Its main result is what it prints.
            scan.getOutputs().upToDateWhen(task -> false);
        });
    }
}
