package flakewarden.maven;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import javax.inject.Inject;
import javax.inject.Named;
import javax.inject.Provider;
import org.apache.maven.eventspy.EventSpy;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.execution.MojoExecutionListener;
import org.apache.maven.model.Plugin;
import org.apache.maven.plugin.BuildPluginManager;
import org.apache.maven.plugin.MojoExecution;
import org.apache.maven.plugin.descriptor.MojoDescriptor;
import org.apache.maven.plugin.descriptor.PluginDescriptor;
import org.codehaus.plexus.classworlds.realm.ClassRealm;
import org.eclipse.aether.RepositorySystemSession;
import org.eclipse.sisu.Priority;

/** The components by which Maven hands its build to ours. */
public final class Extension {
    private static final Record RECORD = Record.wanted();
    private static final Build BUILD = RECORD == null ? null : new Build(RECORD);

    private Extension() {}

    /** Stands around each goal: a listener cannot keep one's failure from ending the build. */
    @Named("flakewarden")
    @Priority(1000)
    public static final class Goals implements BuildPluginManager {
        @Inject
        List<BuildPluginManager> ranked;

        private volatile BuildPluginManager next;

        /** Maven's own, or that of another extension. */
        private BuildPluginManager next() {
            for (int at = 0; next == null; at++) {
                if (!(ranked.get(at) instanceof Goals)) next = ranked.get(at);
            }
            return next;
        }

        public void executeMojo(MavenSession session, MojoExecution execution) throws Exception {
            if (BUILD == null) next().executeMojo(session, execution);
            else BUILD.execute(session, execution, () -> next().executeMojo(session, execution));
        }

        public PluginDescriptor loadPlugin(Plugin plugin, List<?> repositories, RepositorySystemSession session) {
            return next().loadPlugin(plugin, repositories, session);
        }

        public MojoDescriptor getMojoDescriptor(
                Plugin plugin, String goal, List<?> repositories, RepositorySystemSession session) {
            return next().getMojoDescriptor(plugin, goal, repositories, session);
        }

        public ClassRealm getPluginRealm(MavenSession session, PluginDescriptor plugin) {
            return next().getPluginRealm(session, plugin);
        }
    }

    @Named("flakewarden")
    public static final class Mojos implements Provider<MojoExecutionListener> {
        public MojoExecutionListener get() {
            return proxy(MojoExecutionListener.class, (self, method, given) -> {
                if (BUILD != null && method.getName().equals("beforeMojoExecution")) BUILD.configured(given[0]);
                return null;
            });
        }
    }

    @Named("flakewarden")
    public static final class Events implements Provider<EventSpy> {
        public EventSpy get() {
            return proxy(EventSpy.class, (self, method, given) -> {
                if (BUILD != null && method.getName().equals("onEvent")) BUILD.notice(given[0]);
                return null;
            });
        }
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        InvocationHandler whole = (self, method, given) -> {
            if (method.getDeclaringClass() != Object.class) return handler.invoke(self, method, given);
            return method.getName().equals("equals") ? self == given[0] : method.invoke(handler, given);
        };
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, whole));
    }
}
